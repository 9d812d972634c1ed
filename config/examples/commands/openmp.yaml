# Compiler flags and thread binding for a C program. `scalesweep init --command` starts from it.
sweeps:
  heat:
    build: cc {flags:words} -fopenmp config/examples/commands/heat.c -o {out}/heat -lm
    command: "{out}/heat {n} 200"
    env: {OMP_PROC_BIND: "{bind}"}
    fixed: {n: 256}
    grid: {flags: [-O0, -O3 -march=native], bind: [false, close]}
    settings: [flags, bind]
    read: {solve: 'solved in (\S+) ms', residual: 'residual = (\S+)', heat: 'heat = (\S+)'}
    time: solve
    time_unit: ms
    require: residual < 1e-10
    agree: [heat]
