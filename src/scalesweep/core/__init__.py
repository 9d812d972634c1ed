"""The types, interfaces and units that all other packages speak."""
