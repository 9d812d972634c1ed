# Work and precision: which solver is the cheapest at each accuracy?
#     envs/run snakemake --cores 1 --configfile config/examples/stiff.yaml
calibrate: false
measure: {seconds: 0.1, rounds: 1}   # use 5 rounds for a figure with intervals

sweeps:
  stiff:
    study: config/examples/stiff.py
    grid: {variant: [Radau, BDF, LSODA], rtol: [1e-3, 1e-5, 1e-7, 1e-9]}
    minimize: [seconds, error]
    tolerance: 0.1                   # a coarse answer is not a wrong one here
    outputs: none
