"""The files that a config names, and that other rules of the same workflow make."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import texts_among
from scalesweep.config.keys import SweepConfig
from scalesweep.identity.sources import plain_path
from scalesweep.pipeline.starter_files import shipped
from scalesweep.store.format import dataset_name

_LIKE_A_PATH = re.compile(r"/|\.[A-Za-z]\w*$")
_PATH_IN_A_LINE = re.compile(r"[\w@%+./-]+")


def made_inputs(sweep: SweepConfig, rules: Iterable[Any]) -> list[str]:
    """The outputs to ask Snakemake for. One may be a folder that holds the file."""
    theirs = [
        rule for rule in rules if not Path(rule.snakefile).is_relative_to(shipped("workflow"))
    ]
    outputs = [output for rule in theirs for output in rule.output]
    if not outputs:
        return []
    plain = [str(output) for output in outputs if not output.contains_wildcard()]
    named = {*_named_by(sweep, plain), *_found_by_depends(sweep, plain)}
    made = (
        next((at for at in _places(name) if any(output.match(at) for output in outputs)), None)
        for name in named
    )
    # A line also names what it writes, which a rule with wildcards could match.
    in_lines = {at for path in _in_lines(sweep) for at in _places(path)}.intersection(plain)
    return sorted({*filter(None, made), *in_lines})


def feeding_sweeps(sweeps: Mapping[str, SweepConfig], results: Path) -> dict[str, list[str]]:
    """Those whose datasets each sweep names, other than by a glob. They come before it."""
    datasets = {name: results / dataset_name(name) for name in sweeps}
    read = {}
    for name, sweep in sweeps.items():
        places = {at for path in {*_named_by(sweep, []), *_in_lines(sweep)} for at in _places(path)}
        read[name] = sorted(other for other, at in datasets.items() if str(at.absolute()) in places)
    try:
        return {name: read[name] for name in TopologicalSorter(read).static_order()}
    except CycleError as error:  # Snakemake would go on with the old datasets.
        circle = ", which feeds ".join(map(repr, error.args[1]))
        raise ConfigError(f"No sweep can read its own results, but there is {circle}.") from None


def _in_lines(sweep: SweepConfig) -> Iterator[str]:
    """The shell's words would not do, since a path may stand in quoted code or after `=`."""
    lines = "\n".join([*sweep.target.lines(sweep), *sweep.env.values()])
    return filter(_LIKE_A_PATH.search, _PATH_IN_A_LINE.findall(lines))


def _named_by(sweep: SweepConfig, plain_outputs: list[str]) -> Iterator[str]:
    """Only the study knows which of its parameters are paths, and it may be a rule's output too."""
    paths: list[str] = []

    def note(path: str) -> str:
        paths.append(path)
        return path

    sweep.target.paths(sweep, note)
    yield from paths
    for text in texts_among([sweep.fixed, sweep.grid, sweep.zip]):
        # A rule with wildcards can match a plain word such as `fast`, and a number such as `0.5`.
        if text in plain_outputs or _LIKE_A_PATH.search(text):
            yield text
    yield from (entry for entry in sweep.depends if not re.search(r"[*?[]", entry))


def _found_by_depends(sweep: SweepConfig, plain_outputs: list[str]) -> Iterator[str]:
    for entry in map(plain_path, sweep.depends):
        patterns = entry.split("/")
        yield from (
            name for name in plain_outputs if _covers(patterns, plain_path(name).split("/"))
        )
        for pattern in (entry, f"{entry}/**"):
            yield from glob.iglob(pattern, recursive=True)  # noqa: PTH207


def _covers(patterns: list[str], parts: list[str]) -> bool:
    """Whether a glob finds the path, or a folder above it. Only `**` goes past a slash."""
    if not (patterns and parts):
        return not patterns
    if patterns[0] == "**":
        return _covers(patterns[1:], parts) or _covers(patterns, parts[1:])
    return fnmatchcase(parts[0], patterns[0]) and _covers(patterns[1:], parts[1:])


def _places(name: str) -> Iterator[str]:
    """The file, and then the folders above it. To Snakemake, a whole path is another file."""
    path = Path(plain_path(name))
    for place in [path, *path.parents[:-1]] if path.name else []:
        yield from (str(place), str(place.absolute()))
