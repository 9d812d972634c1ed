"""The best setting of a large space, within a budget."""
