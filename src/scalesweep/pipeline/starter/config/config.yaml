# Run with: snakemake --cores all. `scalesweep studies` lists the built-in studies.
measure:
  rounds: auto   # as many fresh processes as the verdict needs; use 5 for times to publish

sweeps:
  running_mean:
    study: my_kernel.py
    fixed: {window: 100}
    grid: {size: [1e4, 1e5, 1e6], variant: [convolve, cumsum]}
    outputs: none
