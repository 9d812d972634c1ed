# Which compression levels are worth their time?
#     envs/run snakemake --cores 1 --configfile config/examples/compression.yaml
calibrate: false
measure: {seconds: 0.1}

sweeps:
  compression:
    study: config/examples/compression.py
    grid: {variant: [zlib, bz2, lzma], level: [1, 6, 9]}
    minimize: [seconds, packed]
    outputs: none

  under_20_ms:                  # the same points, so nothing is measured twice
    study: config/examples/compression.py
    grid: {variant: [zlib, bz2, lzma], level: [1, 6, 9]}
    minimize: packed
    limits: seconds < 0.02
    outputs: none
