# A Lennard-Jones melt in LAMMPS. It needs `lmp`, as in Debian's package lammps.
sweeps:
  melt:
    command: "{launch} lmp -in {scratch}/melt.in -log none"
    templates: [config/examples/commands/melt.in]
    fixed: {cells: 10}
    grid: {skin: [0.3, 1.0], ranks: [1, 2]}
    settings: [skin]
    read: {loop: 'Loop time of (\S+)', energy: 'final energy (\S+)'}
    time: loop
    agree: [energy]
    tolerance: 1e-8   # another order of summation changes the last digits
