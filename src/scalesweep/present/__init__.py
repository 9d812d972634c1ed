"""Sentences, the terminal, the page, figures and files. It words decisions, and makes none."""
