"""What a point depends on: sources, traced files and libraries, and the id that covers them."""
