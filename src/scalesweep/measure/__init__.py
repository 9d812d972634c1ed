"""Running one point in a fresh process: set-up, supervision, timing and machine facts."""
