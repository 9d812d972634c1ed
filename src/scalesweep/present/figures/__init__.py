"""The figures of the page, a file for each kind."""
