"""From YAML to checked sweeps."""
