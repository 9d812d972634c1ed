"""Keeping secrets and the user's own paths out of what is stored and shown."""
