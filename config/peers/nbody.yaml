# envs/run --peers snakemake --cores all --configfile config/peers/nbody.yaml
measure: {rounds: 5}
sweeps:
  rebound:
    study: config/peers/rebound_leapfrog.py
    fixed: {bodies: 4096, steps: 20, threads: 1}
  ours:
    study: nbody
    fixed: {bodies: 4096, steps: 20}
    grid: {threads: [1, 2]}
  rebound_classic:
    study: config/peers/rebound_leapfrog.py
    fixed: &classic
      {bodies: 10, initial: uniform, steps: 43200, dt: 60, G: 6.6743e-11, softening: 1e3}
    grid: {threads: 1}
  ours_classic:
    study: nbody
    fixed: {<<: *classic, record_every: 1440}
    grid: {threads: [1, 2]}
  memory:
    study: nbody
    fixed: {steps: 1}
    grid: {bodies: [4096, 16384, 65536]}
    measure: {rounds: 1}
    outputs: none
