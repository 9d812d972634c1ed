"""What the strategies share that choose their next points from the earlier ones."""
