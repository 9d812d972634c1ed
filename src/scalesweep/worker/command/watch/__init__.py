"""A folder that goes on the import path of commands, and so holds nothing else."""
