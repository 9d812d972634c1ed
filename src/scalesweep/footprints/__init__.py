"""What a process really imported, read and loaded, and whether any of it has changed since."""
