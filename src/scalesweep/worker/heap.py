"""A heap whose layout is new in each heat, and alike for all its rivals.

Linux moves a heap only by whole pages, so an array would lie at the same place in its cache line in
every round. That can change a time by a third, and an unrelated edit can move it. Shuffling turns
this bias into scatter, which an interval holds (Curtsinger and Berger's Stabilizer, 2013). With one
seed for all rivals, the scatter cancels between those that then allocate the same blocks.
"""

import ctypes
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SMALL_SIZES, _MOST_KEPT = range(24, 1033, 16), 7
"""The sizes of which glibc keeps freed blocks apart, and how many of each."""
_PAGE, _LARGE, _HEADER = 2**12, 2**16, 16
"""A block of twice `_LARGE` would be mapped outside the heap."""
_MIDDLING_BLOCKS = 32
_MOST_WASTED = 2_000_000
"""Bytes, each in large holes and in small ones. The kernel would have used them again."""

_libc = ctypes.CDLL(None)
_libc.malloc.restype, _libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
_libc.realloc.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def shuffle_the_heap(seed: str) -> None:
    """Later blocks lie where the seed and their sizes put them, unless much has been freed."""
    generator = random.Random(seed)
    release_freed_memory()  # Or the heap's free end would be taken for a hole.
    heap = _extent_of_the_heap()
    in_large_holes = list(_blocks_within(heap, _LARGE))
    _fill_the_small_holes(heap)
    _libc.malloc(_LARGE + -_libc.malloc(_LARGE) % _PAGE)  # The end gets a fixed place in its page.
    _leave_random_holes(generator)
    if len(in_large_holes) * _LARGE > _MOST_WASTED:
        _reopen(set(in_large_holes), generator.randrange(_PAGE))


def release_freed_memory() -> None:
    with suppress(AttributeError):  # Only glibc holds on to freed memory, and only it has this.
        _libc.malloc_trim(0)


def _extent_of_the_heap() -> range:
    parts = re.findall(rb"(?m)^(\w+)-(\w+) .* \[heap\]$", Path("/proc/self/maps").read_bytes())
    return range(int(parts[0][0], 16), int(parts[-1][1], 16)) if parts else range(0)


def _blocks_within(heap: range, size: int) -> Iterator[int]:
    """New blocks, until no hole is left that holds one."""
    while (address := _libc.malloc(size)) in heap:
        yield address


def _fill_the_small_holes(heap: range) -> None:
    wasted = 0
    for size in [_PAGE, *reversed(_SMALL_SIZES)]:
        for _ in _blocks_within(heap, size):
            if (wasted := wasted + size) > _MOST_WASTED:
                return


def _leave_random_holes(generator: random.Random) -> None:
    sizes = [*_SMALL_SIZES] * (_MOST_KEPT + 1)
    sizes += [int(_LARGE / 2 ** generator.uniform(0, 6)) for _ in range(_MIDDLING_BLOCKS)]
    generator.shuffle(sizes)
    blocks = [_libc.malloc(size) for size in sizes]
    _libc.malloc(_LARGE + generator.randrange(_PAGE))
    for block in generator.sample(blocks, len(blocks) // 2):
        _libc.free(block)


def _reopen(blocks: set[int], place_in_page: int) -> None:
    """Frees the large blocks, but for a stub that moves the start of each hole."""
    for block in blocks:
        if block - _LARGE - _HEADER in blocks:
            _libc.free(block)
        else:
            _libc.realloc(block, _PAGE + (place_in_page - block) % _PAGE)
    release_freed_memory()
