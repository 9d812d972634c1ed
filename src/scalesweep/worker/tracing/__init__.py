"""Seeing which paths a process and all its descendants use, by their system calls."""
