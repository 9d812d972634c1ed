"""Old against new, point by point."""
