"""Training examples, and the folders that they come from."""
