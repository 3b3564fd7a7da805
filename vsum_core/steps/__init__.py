"""What a step is, what it is handed, and the tables through which steps hand over."""
