"""Parameters, and the values that someone has chosen for them."""
