"""Gravity by a tree that is walked by groups. `plain` states the mathematics."""
