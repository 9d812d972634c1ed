"""Which names of a listed folder count. No system call shows what a program makes of them."""

import fnmatch
import glob
import os
import re
from collections.abc import Collection, Iterable

from scalesweep.core.points import Listing
from scalesweep.identity.sources import COMPILED_SOURCE
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK

IMPORTED = "/imported"
"""The modules of the names that a round imported, or tried to."""
MODULES, SOURCES, DOCUMENTS = "/modules", "/sources", "/documents"
_KINDS = {
    MODULES: r"\w+\.py",
    SOURCES: rf".*({COMPILED_SOURCE.pattern}|\.mk|makefile)",
    DOCUMENTS: r"readme|licen[sc]e|changelog|notes|todo|.*\.(md|rst)",
}
_MODULE = re.compile(r"(\w+)(\.pyc?|(\.[\w-]+)?\.so)?")
_NEVER = re.compile(rf"{re.escape(WORK.name)}|\.snakemake|__pycache__|\.git|\..*\.sw.|.*~|\.#.*")
"""What a run, Python, git or an editor leaves in any folder."""


def _matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    parts = [f"(?i:{_KINDS[p]})" if p in _KINDS else fnmatch.translate(p) for p in patterns]
    return re.compile("|".join(parts) or "(?!)")


def names_that_count(names: Iterable[str], rule: Listing, modules: Collection[str]) -> list[str]:
    only, without = _matcher(rule.only or ()), _matcher(rule.without)
    imported = set(modules) if IMPORTED in (rule.only or ()) else set()

    def is_wanted(name: str) -> bool:
        if rule.only is None or only.fullmatch(name):
            return True
        return bool((module := _MODULE.fullmatch(name)) and module[1] in imported)

    wanted = filter(is_wanted, names)
    return sorted(
        name for name in wanted if not (_NEVER.fullmatch(name) or without.fullmatch(name))
    )


def digest_of_names(names: Iterable[str], rule: Listing, modules: Collection[str]) -> str:
    return digest(names_that_count(names, rule, modules))[:16]


def like(names: Iterable[str]) -> list[str]:
    """Patterns for the names with the same endings."""
    return sorted({f"*{glob.escape(end)}" for name in names if (end := os.path.splitext(name)[1])})


def beside_the_point(data: Collection[str], has_modules: bool) -> list[str]:
    """For a program that has picked its `data` from a folder, and passed over other names."""
    if not (data or has_modules):
        return []
    kinds = [DOCUMENTS, MODULES] if data else [DOCUMENTS]
    return [kind for kind in kinds if not any(map(_matcher([kind]).fullmatch, data))]


def like_its_outputs(outputs: Iterable[str], inputs: Collection[str]) -> list[str]:
    """The widest patterns that match no input, since the next run may name its outputs anew."""

    def widest(name: str) -> str:
        exact = glob.escape(name)
        wider = [*(like([name]) if inputs else ()), re.sub(r"\d+", "[0-9]*", exact)]
        return next((p for p in wider if is_free(p)), exact)

    def is_free(pattern: str) -> bool:
        if pattern not in free:
            free[pattern] = not fnmatch.filter(inputs, pattern)
        return free[pattern]

    free: dict[str, bool] = {}
    return sorted(set(map(widest, outputs)))
