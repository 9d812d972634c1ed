# envs/run --peers snakemake --cores all --configfile config/peers/particle_mesh.yaml
measure: {rounds: 3, timeout: 1800}
sweeps:
  force:
    study: config/peers/particle_mesh_race.py
    # JaxPM's sharded path fails on current JAX, so its one-device time is the baseline for both.
    zip: {variant: [jaxpm, jax, jax, numba], layout: [1x1, 1x1, 2x4, 1x1]}
    measure: {seconds: 3}
    outputs: none
  jaxpm_run:
    study: config/peers/particle_mesh_race.py
    fixed: {work: run}
    measure: {rounds: 1}
    outputs: none
  our_run:
    study: particle_mesh
    fixed: {mesh: 128, box: 256}
    grid: {variant: [jax, numba]}
    outputs: none
  memory:
    study: particle_mesh
    fixed: {mesh: 256, box: 512, steps: 2, converged_steps: 0}
    grid: {variant: [jax, numba]}
    measure: {rounds: 1}
    outputs: none
