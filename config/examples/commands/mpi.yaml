# Strong and weak scaling of a Fortran program. It needs mpif90 and mpiexec.
sweeps:
  strong: &integral
    build: mpif90 -O2 -fopenmp config/examples/commands/integral.f90 -o {out}/integral
    command: "{launch} {out}/integral {n}"
    fixed: {n: 1e8}
    grid: {ranks: [1, 2], threads: [1, 2]}
    read: {solve: 'seconds = +(\S+)', integral: 'integral = +(\S+)', started: 'ranks = (\d+)'}
    time: solve
    require: [abs(integral - 3.141592653589793) < 1e-9, started == ranks]
  weak:
    <<: *integral
    fixed: {}
    grid: {}
    zip: {ranks: [1, 2], n: [5e7, 1e8]}
