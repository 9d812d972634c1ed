"""The user's git repository: its revisions, and exports of them. Nothing here writes to it."""
