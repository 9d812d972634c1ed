"""`scalesweep race` and `scalesweep.race`: one sweep, in a folder of its own."""
