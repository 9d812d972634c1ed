"""Each point at several git revisions."""
