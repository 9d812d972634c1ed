"""What a sweep measures next. `base.Strategy` is the interface."""
