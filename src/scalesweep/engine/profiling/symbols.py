"""The functions and lines behind perf's addresses, under the names that their authors gave them."""

import re
import shutil
import struct
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scalesweep.engine.profiling.samplers import PATIENCE, perf_variables
from scalesweep.engine.profiling.sources import Sources
from scalesweep.store.profiles import UNNAMED, Frame
from scalesweep.worker.protocol import Symbol

_DECORATION = re.compile(
    r"^__\w+?_MOD_|^_pocl_kernel_|_workgroup(_fast)?$|@.*|\s*\[clone .*|\(.*\)( const)?"
    r"|\.(_omp_fn|omp_outlined|constprop|isra|part|cold|lto_priv|llvm|localalias)\b.*|::h[0-9a-f]{16}$"
)
"""What Fortran, PoCL, the linker, OpenMP, the optimiser and Rust add."""
_OF_OPENCL = "_pocl_kernel_"
_LOADED, _SEGMENT = 1, struct.Struct("=II4Q")


class Address(NamedTuple):
    """As perf prints it."""

    offset: int
    """Within the file, or in memory for code that has none."""
    symbol: str
    file: str


def frames_by_address(
    addresses: Collection[Address], in_memory: Sequence[Symbol], sources: Sources
) -> dict[Address, list[Frame]]:
    """Inlining gives one address several, the outermost first. Only the user's code gets lines."""
    frames, own = dict[Address, list[Frame]](), defaultdict[str, list[Address]](list)
    for address in addresses:
        offset, symbol, file = address
        if re.search(r"/perf-\d+\.map$|^\[|^//anon", file):
            compiled = (each for each in in_memory if each.start <= offset < each.end)
            frames[address] = [sources.frame(*each[2:]) for each in compiled] or [
                Frame(UNNAMED, "memory")
            ]
        elif symbol.startswith(_OF_OPENCL):
            frames[address] = [sources.binary_frame(_plain(symbol), "OpenCL", is_own=True)]
        elif not sources.is_own(file):
            frames[address] = [sources.binary_frame(_plain(symbol), file, is_own=False)]
        elif symbol in ("_start", "[unknown]") or symbol.endswith("@plt"):
            frames[address] = []
        else:
            frames[address] = [sources.binary_frame(_plain(symbol), file, is_own=True)]
            own[file].append(address)
    for file, wanted in own.items():
        with suppress(OSError, struct.error, subprocess.SubprocessError):
            frames |= _with_lines(file, wanted, sources)
    return frames


def _plain(symbol: str) -> str:
    if symbol == "[unknown]":
        return UNNAMED
    name = _DECORATION.sub("", symbol.replace("(anonymous namespace)::", ""))
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    name = name if "operator" in name else name.rpartition(" ")[2]  # A template has its type.
    return re.sub(r"(?<=[a-z0-9])_$|^__(GI_+)?", "", name) or symbol


def _with_lines(file: str, wanted: list[Address], sources: Sources) -> dict[Address, list[Frame]]:
    """perf can give these too, but would first read the debugging information of every library."""
    if not (addr2line := shutil.which("addr2line")):
        return {}
    # Twice, since the first answer gives an inlined function of Fortran its caller's name.
    asked = 2 * list(map(hex, _as_linked(file, [each.offset for each in wanted])))
    printed = subprocess.run(
        [addr2line, "--addresses", "--functions", "--inlines", "--demangle", f"--exe={file}"],
        input="\n".join(asked),
        capture_output=True,
        text=True,
        errors="replace",
        env=perf_variables(),
        timeout=PATIENCE,
    ).stdout
    frames = {}
    for address, block in zip(
        wanted, re.split(r"(?m)^0x\w+\n", printed)[1 + len(wanted) :], strict=False
    ):
        calls = re.findall(r"(.*)\n(/.*):(\d+|\?).*\n", block)[::-1]
        if calls and 2 * len(calls) == block.count("\n"):
            frames[address] = [
                sources.frame(_plain(name), path, int(line.replace("?", "0")))
                for name, path, line in calls
            ]
    return frames


def _as_linked(file: str, offsets: Iterable[int]) -> list[int]:
    """The addresses of these places in an ELF file of 64 bits."""
    with Path(file).open("rb") as program:
        start, size, count = struct.unpack_from("=Q14xHH", program.read(64), 32)
        program.seek(start)
        segments = [_SEGMENT.unpack_from(program.read(size)) for _ in range(count)]
    loaded = [(at, length, to - at) for kind, _, at, to, _, length in segments if kind == _LOADED]
    return [
        offset + next((shift for at, length, shift in loaded if 0 <= offset - at < length), 0)
        for offset in offsets
    ]
