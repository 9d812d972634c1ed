# Run with: snakemake --cores all. It needs a C compiler with OpenMP.
calibrate: false   # the machine's ceilings are of use only to Python studies

sweeps:
  heat:
    # {name} is a parameter, as one word; {name:words} is several. {out} is the build's own folder.
    build: cc {flags:words} -fopenmp heat.c -o {out}/heat -lm
    command: "{out}/heat {n} 200"
    grid:
      flags: [-O0, -O3 -march=native]
      n: [128, 512]
      threads: [1, 2]            # sets OMP_NUM_THREADS, and the cores that the program gets
    settings: [flags]            # ranked against each other, as threads always are
    read:                        # from the output, by the last match
      solve: 'solved in (\S+) ms'
      residual: 'residual = (\S+)'
      heat: 'heat = (\S+)'
    time: solve                  # the program's own clock; without this key, the wall clock
    time_unit: ms
    require: residual < 1e-10
    agree: [heat]                # with the first setting
