# envs/run --peers snakemake --cores all --configfile config/peers/gpe.yaml
measure: {rounds: 3}
sweeps:
  fft_pair:
    study: config/peers/fft_pair.py
    fixed: {threads: all}
    grid: {shape: [[1250, 2500], [1024, 2048]], variant: [ducc0, fftw, scipy]}
    outputs: none
  step:
    study: gpe
    fixed: {steps: 5}
    grid: {shape: [[1250, 2500], [1024, 2048], [1249, 2503]], variant: [numpy, tuned]}
    exclude: [{shape: [1249, 2503], variant: numpy}]
    outputs: none
