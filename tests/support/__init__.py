"""What the tests and benchmarks set up: videos, servers and runs."""
