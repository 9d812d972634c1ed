"""Seating rivals, supervising their processes, and letting them take turns."""
