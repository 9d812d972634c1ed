"""Why a point is slow, or scales badly. docs/causes.md gives the rules in words."""
