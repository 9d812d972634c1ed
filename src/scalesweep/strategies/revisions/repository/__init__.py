"""The user's git repository: its revisions, and checkouts of them. Nothing here writes to it."""
