"""Planning, and running heats until no strategy asks for more."""
