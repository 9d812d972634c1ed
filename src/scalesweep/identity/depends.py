"""The files behind a sweep's `depends`, and those that a build names."""

import glob
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.identity.sources import COMPILED_SOURCE, is_recipe, plain_path
from scalesweep.store.digests import digest
from scalesweep.store.format import SWEEPS, is_in_our_part

MOST_FILES = 20_000
_PRODUCTS = (".o", ".mod", ".smod", ".pyc")
_READ_BY = {"make": ("*[Mm]akefile", "*.mk", "make.inc"), "cmake": ("CMakeLists.txt",)}
_WRITING = ("-o", ">", ">>", "tee", "-MF")


def depended_on(
    depends: Sequence[str], digest_of: Callable[[Path], str], results: Path
) -> tuple[list[str], dict[str, str]]:
    """A digest for each entry, and those of all their files by path. `results` is absolute."""
    digests, inputs = [], dict[str, str]()
    for name in sorted(set(map(plain_path, depends))):
        files = {file: digest_of(Path(file)) for file in _files_behind(name, results)}
        digests.append(files[name] if name in files else digest(files))
        inputs |= files
    return digests, inputs


def _files_behind(name: str, results: Path) -> list[str]:
    if Path(name).is_file():
        return [name]
    if results / SWEEPS in Path(name).absolute().parents and Path(name).is_dir():
        return sorted(str(file) for file in Path(name).rglob("*") if file.is_file())
    files = []
    for match in [name] if Path(name).is_dir() else glob.iglob(name, recursive=True):  # noqa: PTH207
        for file in _below(Path(match), results):
            files.append(str(file))
            if len(files) > MOST_FILES:
                raise ConfigError(f"depends = '{name}': more than {MOST_FILES:,} files, the limit.")
    if not files:
        raise ConfigError(f"depends = '{name}': no such file (paths start from {Path.cwd()}).")
    return sorted(set(files))


def _below(path: Path, results: Path) -> Iterator[Path]:
    """Less what is hidden, what a run writes, and what a compiler leaves behind."""
    if is_in_our_part(path.absolute(), results):
        return
    if path.is_file() and path.suffix not in _PRODUCTS:
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            if not child.name.startswith(".") and not (child.is_symlink() and child.is_dir()):
                yield from _below(child, results)


def sources_among(words: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The source files that a build line names, among which are its recipes."""
    written = {Path(word).name for before, word in pairwise(words) if before in _WRITING}
    named = [path for path in paths if Path(path).name not in written]
    folders = [word for before, word in pairwise(words) if before in ("-C", "-S", "cd")]
    for tool in _READ_BY.keys() & words:
        named += [f"{glob.escape(at)}/{name}" for at in [".", *folders] for name in _READ_BY[tool]]
    found = (file for word in named for file in [word, *glob.glob(word)])  # noqa: PTH207
    return sorted({plain_path(file) for file in found if _is_source(file)})


def _is_source(file: str) -> bool:
    with suppress(OSError, ValueError):
        return Path(file).is_file() and bool(COMPILED_SOURCE.search(file) or is_recipe(file))
    return False
