# envs/run snakemake --cores all --configfile config/examples/own_kernels.yaml
sweeps:
  numpy:
    study: config/examples/numpy_sort.py
    grid: {variant: [stable, quicksort]}
  numba:
    study: config/examples/numba_sum.py
    grid: {threads: [1, all]}
  jax:
    study: config/examples/jax_smooth.py
    grid: {layout: [1x1, 2x2]}
  opencl:
    study: config/examples/opencl_axpy.py
