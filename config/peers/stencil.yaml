# envs/run snakemake --cores all --configfile config/peers/stencil.yaml
measure: {rounds: 3}
sweeps:
  copy:
    study: config/peers/array_copy.py
    fixed: {size: 4096, threads: all}
    outputs: none
  stencil:
    study: stencil
    fixed: {size: 4096}
    grid: {layout: [1x1, 8x1, 1x8, 2x4], variant: [compiler, tuned]}
    outputs: none
