"""From a trace to what a round or a build depends on: all that it used, less what it made."""

import sys
from dataclasses import replace
from pathlib import Path

from scalesweep.core.points import TracedDependencies
from scalesweep.identity import variables
from scalesweep.identity.dependencies.folders import listings_of
from scalesweep.identity.dependencies.paths import PathSorter
from scalesweep.identity.dependencies.usage import Circumstances, Usage
from scalesweep.identity.imports import loaded_packages, names_imported_in
from scalesweep.identity.present import Present
from scalesweep.identity.sources import COMPILED_SOURCE, COMPILER
from scalesweep.identity.traces import FileTrace
from scalesweep.worker.importing import NEVER_THE_USERS

__all__ = ["Circumstances", "dependencies_of"]


def dependencies_of(trace: FileTrace, present: Present, known: Circumstances) -> TracedDependencies:
    usage, loaded = Usage(trace, present, known), loaded_packages(trace, present.places)
    modules = _modules(usage, set(loaded))
    packages = {*trace.packages, *(loaded if usage.has_children else ())} - NEVER_THE_USERS
    kinds = _steering_kinds(usage, modules)
    counted = _variables_read(usage) | variables.steering(known.shell, kinds)
    traced = replace(
        PathSorter(usage).sorted(),
        rewritten=usage.rewritten(),
        listings=listings_of(usage, modules),
        modules=modules,
        packages={name: present.provider_of(name) for name in packages},
        variables={name: known.shell.get(name) for name in counted},
        steered=kinds,
        unseen=trace.unseen,
        revision=present.workspace.revision if trace.unseen else "",
    )
    has_outside = any(name.startswith("/") for name in traced.names)
    return replace(traced.in_order(), folder=present.places.here if has_outside else "")


def _modules(usage: Usage, loaded: set[str]) -> list[str]:
    """A worker says which it lacked. For any other Python, its sources must tell."""
    names = {*loaded, *usage.trace.packages, *usage.trace.missing_modules}
    if usage.has_children:
        names |= names_imported_in(path for path in usage.users_files if path.endswith(".py"))
    parts = {part for name in names for part in name.split(".")}
    return sorted(p for p in parts if not (p.startswith("_") and p in sys.stdlib_module_names))


def _steering_kinds(usage: Usage, modules: list[str]) -> list[str]:
    programs = (Path(program).name for program in usage.trace.programs)
    compiles = usage.known.is_a_build or any(COMPILER.fullmatch(n) or n == "make" for n in programs)
    return [
        *variables.kinds_for(modules),
        *[variables.PROGRAMS] * usage.has_children,
        *[variables.COMPILERS] * compiles,
    ]


def _variables_read(usage: Usage) -> set[str]:
    """A worker says which its Python has read. For all other code, its text must tell."""
    known, files = usage.known, usage.users_files
    if known.is_a_build:  # What it compiles reads its variables only when it runs.
        files = [path for path in files if not COMPILED_SOURCE.search(path)]
    return {
        *known.named,
        *variables.named_in_lines(known.lines),
        *variables.read_by_files(files, usage.has_children),
        *variables.without_the_terminals(usage.trace.variables),
    }
