"""What the results show, a file each. `base.Finding` is the interface."""
