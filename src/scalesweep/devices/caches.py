"""Where stores that bypass the processor's cache are worth their while."""

from pathlib import Path

_LARGEST_SHARE = 64 << 20
"""A larger cache is a whole socket's, of which a job or a virtual machine gets only a part."""
_LEAST_PER_DEVICE = 16 << 20
"""Less does not repay a call from JAX into Numba, which takes a few tenths of a millisecond."""
_NO_FASTER = ("skylake-avx512", "cascadelake", "cooperlake")
"""On these, even a copy that bypasses the cache is only as fast as ordinary stores."""


def last_cache_bytes() -> int:
    files = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    sizes = [1024 * int(file.read_text().strip().removesuffix("K")) for file in files]
    return min(max(sizes, default=_LARGEST_SHARE), _LARGEST_SHARE)


def processor_name() -> str:
    from llvmlite.binding import get_host_cpu_name  # It takes 40 MB, which a small field is spared.

    return str(get_host_cpu_name())


def streaming_pays(bytes_per_device: int, devices: int) -> bool:
    """For a kernel that reads and writes so many bytes on each device of this process."""
    is_large = bytes_per_device * devices > last_cache_bytes()
    return is_large and bytes_per_device >= _LEAST_PER_DEVICE and processor_name() not in _NO_FASTER
