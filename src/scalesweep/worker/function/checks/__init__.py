"""What the worker does with a result: compare it, judge it, and choose what to store of it."""
