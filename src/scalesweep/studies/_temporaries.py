"""The memory that a compiled JAX program needs beside its arguments and results."""

from typing import Any


def temporaries(compiled: Any) -> dict[str, int]:
    """On one device."""
    return {"temporary_bytes": compiled.memory_analysis().temp_size_in_bytes}
