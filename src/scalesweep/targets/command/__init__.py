"""Any program that a shell line starts."""
