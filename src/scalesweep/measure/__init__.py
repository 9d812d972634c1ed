"""Measuring rounds in fresh processes: heats, supervision, timing and the machine's facts."""
