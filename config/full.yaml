# The full-size cases: about 35 minutes on two cores, with 16 GB of memory.
#   envs/run snakemake --cores all --configfile config/full.yaml
measure: {timeout: 1800}

sweeps:
  stencil:
    study: stencil
    fixed: {size: 4096}
    grid: {layout: [1x1, 8x1, 1x8, 2x4], variant: [compiler, halo, tuned]}
    outputs: none

  stencil_weak_scaling:
    study: stencil
    zip: {size: [[2048, 4096], [4096, 4096]], threads: [1, 2]}
    outputs: none

  collectives:
    study: collectives
    fixed: {layout: 2x4, axis: 1}
    grid: {operation: [all-reduce, all-gather, all-to-all, shift], size: [1024, 32768, 1048576]}
    outputs: summary

  nbody:
    study: nbody
    fixed: {steps: 20, dt: 0.05, softening: 0.4, record_every: 1}
    grid: {bodies: [10, 64, 256, 1024, 4096], threads: [1, all], variant: [pow, sqrt, tuned]}

  nbody_classic:
    study: nbody
    fixed:
      {bodies: 10, initial: uniform, steps: 43200, dt: 60, G: 6.6743e-11, softening: 1e3, record_every: 1440}
    grid: {threads: [1, all], variant: [pow, sqrt, tuned]}

  tree_crossover:
    study: nbody
    fixed: {steps: 2, threads: 1}
    grid: {bodies: {from: 256, to: 32768, times: 2}}
    find: {smallest: bodies, faster: {variant: tree}, than: {variant: tuned}}
    outputs: none

  tree_front:
    study: nbody
    fixed: {bodies: 50000, steps: 1, variant: tree}
    grid: {opening: [0.15, 0.25, 0.4, 0.55, 0.7, 0.9]}
    minimize: [seconds, force_error]
    outputs: none

  halos:
    study: particle_mesh
    fixed: {mesh: 128, box: 256, layout: 2x4}
    grid: {halo: [0, 4, 8, 16, 32, 64, auto]}
    allow_inaccurate: true
    outputs: summary

  halos_over_time:
    study: particle_mesh
    fixed: {mesh: 128, box: 128, layout: 2x4, snapshots: [0.3, 0.4, 0.5, 0.6, 0.8, 1]}
    grid: {halo: [2, 4]}
    allow_inaccurate: true
    outputs: summary

  large_box:
    study: particle_mesh
    fixed: {mesh: 256, box: 1000, layout: 2x4, halo: 2}
    allow_inaccurate: true
    outputs: summary

  integrators:
    study: particle_mesh
    fixed: {mesh: 128, box: 256, layout: 2x4}
    zip: {integrator: [tsit5, bullfrog, bullfrog, bullfrog], steps: [16, 1, 4, 16]}
    outputs: summary

  weighted:
    study: particle_mesh
    fixed: {mesh: 128, box: 256, layout: 2x4, weights: centre}
    outputs: summary

  gpe:
    study: gpe
    fixed: {steps: 100, initial: vortex_pair}
    grid: {shape: [[1250, 2500], [1024, 2048]], variant: [numpy, tuned]}
    outputs: summary

  gpe_reikna:
    study: gpe
    fixed: {steps: 2, initial: vortex_pair}
    grid: {shape: [[1250, 2500], [1024, 2048]], variant: [reikna, tuned]}
    outputs: summary
