# A search: 40 of about a thousand ways to tile a Numba kernel, and then a final among the best.
measure: {seconds: 0.3}
sweeps:
  tiles:
    study: config/examples/numba_tiles.py
    fixed: {n: 2048, threads: 1}
    outputs: none
    settings: [rows, columns, down_first]
    grid:
      rows: {from: 4, to: 256, step: 4}
      columns: {from: 2, to: 2048, times: 2}
      down_first: [false, true]
    where: rows * columns <= 16384
    search: {points: 40, seed: 0}   # or `minutes`; raise it, and the search goes on
