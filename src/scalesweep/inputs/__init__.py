"""Readers for the tables and arrays that users give to a study."""
