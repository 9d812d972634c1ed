"""A heap whose layout is the same for all rivals in a heat, and new in each heat.

Linux moves a heap only by whole pages, so an array would lie at the same place in its cache line in
every round. That can change a time by a third, and an unrelated edit can move it. Shuffling turns
this bias into scatter, which an interval holds (Curtsinger and Berger's Stabilizer, 2013). With one
seed for all rivals, the scatter cancels between those that allocate alike.
"""

import ctypes
import random
import re
from contextlib import suppress
from pathlib import Path

_SMALL_SIZES, _MOST_KEPT = range(24, 1033, 16), 7
"""The sizes of which glibc keeps freed blocks apart, and how many of each."""
_PAGE, _LARGE = 2**12, 2**16
"""A block of twice `_LARGE` would be mapped outside the heap."""
_MIDDLING_BLOCKS = 32

_libc = ctypes.CDLL(None)
_libc.malloc.restype, _libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]


def shuffle_the_heap(seed: str) -> None:
    """Later blocks then lie where the seed and their own sizes put them, whatever came before."""
    _fill_the_holes()
    generator = random.Random(seed)
    sizes = [*_SMALL_SIZES] * (_MOST_KEPT + 1)
    sizes += [int(_LARGE / 2 ** generator.uniform(0, 6)) for _ in range(_MIDDLING_BLOCKS)]
    generator.shuffle(sizes)
    blocks = [_libc.malloc(size) for size in sizes]
    _libc.malloc(_LARGE + generator.randrange(_PAGE))
    for block in generator.sample(blocks, len(blocks) // 2):
        _libc.free(block)


def release_freed_memory() -> None:
    with suppress(AttributeError):  # Only glibc holds on to freed memory, and only it has this.
        _libc.malloc_trim(0)


def _fill_the_holes() -> None:
    """Leaves no free block but the heap's end, which then starts at a fixed place in its page."""
    release_freed_memory()  # Or the filled holes would count as the kernel's memory.
    parts = re.findall(rb"(?m)^(\w+)-(\w+) .* \[heap\]$", Path("/proc/self/maps").read_bytes())
    start, end = (int(parts[0][0], 16), int(parts[-1][1], 16)) if parts else (0, 0)
    for size in [_LARGE, _PAGE, *reversed(_SMALL_SIZES)]:
        while start <= _libc.malloc(size) < end:
            pass
    _libc.malloc(_LARGE + -_libc.malloc(_LARGE) % _PAGE)
