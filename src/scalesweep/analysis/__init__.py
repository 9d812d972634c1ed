"""What is yet to be split up."""
