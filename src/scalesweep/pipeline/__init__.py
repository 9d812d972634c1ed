"""What the Snakemake rules call."""
