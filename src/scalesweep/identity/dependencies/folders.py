"""The folders that a process listed, each with the rule for which of its names count."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace

from scalesweep.core.points import Listing
from scalesweep.identity import listings
from scalesweep.identity.dependencies.usage import CHANGED_MEANWHILE, Usage
from scalesweep.identity.imports import ANY_MODULE
from scalesweep.identity.places import INSTALLED, Area, is_below, site_of
from scalesweep.identity.sources import PACKAGE
from scalesweep.identity.traces import Sighting, is_as_it_was
from scalesweep.worker.tracing import log


@dataclass
class _Entries:
    """The names in one folder that the process has used."""

    data: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


def listings_of(usage: Usage, modules: list[str]) -> dict[str, Listing]:
    entries, found = _entries_by_folder(usage), {}
    for folder, seen in usage.paths.items():
        if not (seen.stamp and seen.is_listed):
            continue
        name = usage.name_of_a_probe(folder)
        if usage.places.area_of(folder) is Area.PACKAGES and not site_of(folder)[1]:
            is_the_environments = folder in map(os.path.abspath, usage.present.environment.folders)
            name, rule = (
                INSTALLED if is_the_environments else name,
                Listing(only=[listings.IMPORTED]),
            )
        elif _counts(usage, folder, seen, used := entries[folder]):
            rule = _rule(usage, folder, seen, used, ANY_MODULE in modules)
            own = listings.like_its_outputs(used.outputs, used.data + used.modules)
            rule = replace(rule, without=rule.without + own)
        else:
            continue
        has_grown = _has_grown(usage, folder, rule, modules)
        digest = CHANGED_MEANWHILE if has_grown else usage.present.listed(name, rule, modules)
        found[name] = replace(rule, digest=str(digest))
    return found


def _entries_by_folder(usage: Usage) -> dict[str, _Entries]:
    entries = defaultdict[str, _Entries](_Entries)
    for path in usage.users_files:
        folder, _, name = path.rpartition("/")
        is_a_module = log.SCRIPT in usage.paths[path].uses
        (entries[folder].modules if is_a_module else entries[folder].data).append(name)
    for path in filter(os.path.lexists, {*usage.trace.written, *usage.known.shared}):
        folder, _, name = path.rpartition("/")
        entries[folder].outputs.append(name)
    return entries


def _counts(usage: Usage, folder: str, seen: Sighting, used: _Entries) -> bool:
    if usage.is_covered(folder) or usage.is_bookkeeping(folder) or folder == str(PACKAGE.parent):
        return False
    if usage.is_temporary(folder) and not (used.data or used.modules):
        # MPI lists the folders of its sessions to tidy them, and any program may add there.
        has_written = any(is_below(path, folder) for path in usage.trace.written)
        if has_written or folder in usage.temporary_folders:
            return False
    area = usage.places.area_of(folder)
    return area is Area.USERS or (area is Area.SYSTEM and log.LIST in seen.uses)


def _rule(usage: Usage, folder: str, seen: Sighting, used: _Entries, any_module: bool) -> Listing:
    if log.LIST in seen.uses:
        results = usage.known.results
        ours = [results.name] if results and str(results.parent) == folder else []
        there = listings.names_that_count(usage.present.names_in(folder) or (), Listing(), ())
        if set(there).issubset([*used.data, *used.modules, *used.outputs]):
            return Listing(without=ours)
        return Listing(without=[*listings.beside_the_point(used.data, bool(used.modules)), *ours])
    only = []
    if log.IMPORT_LIST in seen.uses:
        # One that has failed for want of a module must run again once that is there.
        any_module |= usage.known.has_failed and usage.has_children
        only += [listings.IMPORTED, *[listings.MODULES] * any_module]
    if log.MAKE_LIST in seen.uses:
        only += [listings.SOURCES, *listings.like(n for n in used.data if not n.endswith(".py"))]
    return Listing(only=only)


def _has_grown(usage: Usage, folder: str, rule: Listing, modules: list[str]) -> bool:
    """Whether a name that counts has come into the folder since it was listed."""
    if is_as_it_was(folder, usage.paths[folder].stamp):
        return False
    names = listings.names_that_count(usage.present.names_in(folder) or (), rule, modules)
    unused = {f"{folder}/{name}" for name in names} - usage.trace.paths.keys()
    stamps = filter(None, map(log.stamp_at, unused))
    return any(log.changed_ns(stamp) > usage.trace.started_ns for stamp in stamps)
