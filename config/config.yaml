# A quick tour of the built-in studies: three to six minutes on two cores. README.md here lists every key.
measure:
  seconds: 0.5   # sampling budget per round

sweeps:
  stencil:
    study: stencil
    fixed: {size: 2048}
    grid: {layout: [1x1, 8x1, 1x8], variant: [compiler, tuned]}
    outputs: none   # checked all the same

  collectives:
    study: collectives
    fixed: {layout: 2x4, axis: 1, size: 65536}
    grid: {operation: [all-reduce, all-to-all]}

  nbody:
    study: nbody
    fixed: {steps: 20, dt: 0.05, softening: 0.4, record_every: 1}
    grid: {bodies: [10, 64, 256, 512, 1024], threads: [1, all], variant: [pow, tuned]}

  halos:
    study: particle_mesh
    fixed: {mesh: 64, box: 256, layout: 2x4, steps: 8}
    grid: {halo: {from: 0, to: 8, step: 1}}
    find: {smallest: halo}   # that is still correct; it bisects, and the smaller ones show their seams

  gpe:
    study: gpe
    fixed: {initial: vortex_pair, record_every: 20}
    grid:
      shape: [[120, 120], [127, 127], [128, 128]]   # smooth, prime, a power of two
      variant: [numpy, tuned]
