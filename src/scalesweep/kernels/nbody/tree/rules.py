"""The constants that the tuned tree and the plain one share."""

import math

DEFAULT_OPENING, WIDEST_OPENING = 0.7, 1.5
"""A cell acts as a whole where its radius is at most this share of its distance."""
LEAF_BODIES = 32
"""At most."""
NODES = (-math.sqrt(0.75), 0.0, math.sqrt(0.75))
"""Chebyshev's, along each side of a box. The pull of far cells is interpolated between them."""
INTERPOLATES_FROM = 64
"""Bodies in a cell. With few more than its 27 nodes, that would save nothing."""
NARROWER = 0.5
"""The share of the opening that a cell may take up, seen from a source that it interpolates."""
CROWDING = 0.05
"""A radius grows by this power of a cell's bodies over a leaf's. The largest cells err most, and
are few."""
