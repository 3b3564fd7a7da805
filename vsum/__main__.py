from vsum.cli import main

main()
