"""What a sweep measures. `base.Target` is the interface."""
