# The stencil on a field from a .npy file; its size comes from the file.
#   envs/run snakemake --cores all --configfile config/examples/field.yaml
sweeps:
  ripple:
    study: stencil
    fixed: {field: config/examples/ripple.npy}   # 90 x 120 values of cos(r/4)·exp(-r/40)
    grid: {layout: [1x1, 4x2]}
