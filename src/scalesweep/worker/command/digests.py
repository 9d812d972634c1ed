"""What stands for a standard output that is not kept."""

import os
from typing import IO

from scalesweep.worker.command.shell import readable

OUTPUT_BYTES, OUTPUT_DIGEST = "output_bytes", "output_digest"
SUMMARY_PATTERNS = {
    OUTPUT_BYTES: r"^\[standard output: (\d+) bytes",
    OUTPUT_DIGEST: r"^\[standard output: \d+ bytes, (sha256:\w+)\]$",
}
_TAIL_BYTES = 4000


def summary_of(output: IO[bytes]) -> str:
    import hashlib

    digest, size = hashlib.sha256(), output.seek(0, os.SEEK_END)
    output.seek(0)
    while piece := output.read(1 << 20):
        digest.update(piece)
    return f"\n[standard output: {size} bytes, sha256:{digest.hexdigest()[:16]}]\n"


def tail_of(output: IO[bytes]) -> str:
    """For the message of a run that failed. Nothing, unless it is text."""
    output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
    tail = output.read()
    return "" if b"\0" in tail else readable(tail)


def digest_in(printed: str) -> str:
    """Of a run's text, which ends with its summary."""
    return printed.rpartition("[standard output: ")[2]


def errors_in(printed: str) -> str:
    return printed.rpartition("[standard output: ")[0].strip()


def is_of_nothing(digest: str) -> bool:
    return digest.startswith("0 bytes")
