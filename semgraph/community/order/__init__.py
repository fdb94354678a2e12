"""What the order of a file says of its rows: its sections, and the labels that run along them."""
