"""From a config to validated points with ids."""
