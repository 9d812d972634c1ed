"""The names under which the model's fields are stored and hashed. They never change.

A field may be renamed in the code, as long as its line here keeps the stored name. A type whose
fields differ from its line is refused at import.
"""

import dataclasses
from dataclasses import dataclass, fields
from typing import Any

from pydantic import ConfigDict, with_config

from scalesweep.core.allocation import Roles
from scalesweep.core.goals import Goal, Objective
from scalesweep.core.points import Identity, Listing, Point, TracedDependencies
from scalesweep.core.report import Cpu, Machine, Numbers, Rank, ResourceUsage, Sketch
from scalesweep.core.rounds import (
    CommandRun,
    Modes,
    PairedRatio,
    Printout,
    Round,
    Threads,
    Transcript,
    Turn,
)
from scalesweep.core.spaces import SearchState, Step
from scalesweep.core.sweeps import Description, Manifest, Presentation, Sweep
from scalesweep.core.terms import Revision


@dataclass(frozen=True)
class _Names:
    stored: dict[str, str]
    """By the field's name in the code."""
    defaults: dict[str, Any]
    """Of the fields that were added after a release had hashed the type."""


_NAMES: dict[type, _Names] = {}


def stored_as(kind: type, names: str, *, added: str = "", **renamed: str) -> None:
    """`names` are the same in the code and in a store, and `renamed` are by the code's name.

    Those in `added` count in a digest only where they are set, so that old ids stay as they are.
    """
    stored = {name: name for name in [*names.split(), *added.split()]} | renamed
    blank = {each.name: each for each in fields(kind)}
    if unlisted := blank.keys() ^ stored.keys():
        raise TypeError(f"{kind.__name__} and its stored names differ in {sorted(unlisted)}")
    _NAMES[kind] = _Names(stored, {name: _default(blank[name]) for name in added.split()})
    with_config(ConfigDict(alias_generator=stored.__getitem__, populate_by_name=True))(kind)


def _default(of: "dataclasses.Field[Any]") -> Any:
    if of.default_factory is not dataclasses.MISSING:
        return of.default_factory()
    if of.default is dataclasses.MISSING:
        raise TypeError(f"{of.name} needs a default, since earlier stores lack it")
    return of.default


def hashed_fields(value: Any) -> dict[str, Any]:
    if (names := _NAMES.get(type(value))) is None:
        raise TypeError(f"{type(value).__name__} has no stored names, so it cannot be in an id")
    return {
        stored: getattr(value, name)
        for name, stored in names.stored.items()
        if name not in names.defaults or getattr(value, name) != names.defaults[name]
    }


# A new field of Identity goes under `added`.
stored_as(
    Identity,
    "code libraries machine seconds placement outputs env depends files processes_per_node paired "
    "once method",
    added="cold nodes",
)

# A round.
stored_as(Listing, "only without digest")
stored_as(
    TracedDependencies,
    "files libraries folder",
    added="packages tested listings rewritten modules programs variables steered hardware build "
    "products covered overwrites unseen revision",
)
stored_as(Cpu, "id socket core", added="capacity")
stored_as(Rank, "node cpus gpus")
stored_as(
    Machine,
    "host processor vector_units logical_cpus topology memory_gb system python load cpus_used "
    "platform device devices simulated_devices processes nodes environment compiler modules ranks",
)
stored_as(Turn, "seconds wall_seconds wait_seconds steal_seconds throttled_seconds disturbed")
stored_as(PairedRatio, "ratio doubt turns busy by_means", added="otherwise")
stored_as(Modes, "fast slow slow_share")
stored_as(Numbers, "form rest norms sums fields")
stored_as(Sketch, "exact norms sums tolerance", added="numbers")
stored_as(
    ResourceUsage,
    "calls wall_seconds cpu_seconds system_seconds page_faults waits preemptions compile_seconds "
    "counters",
    added="python_threads",
)
stored_as(Threads, "busy queued in_other_processes")
stored_as(CommandRun, "wall_seconds output files", added="code")
stored_as(Printout, "units printed_units digests")
stored_as(Transcript, "runs calm shared")
stored_as(
    Round,
    "status message interrupted seconds seconds_low seconds_high mean_seconds return_seconds "
    "own_clock call_wall_seconds prepare_seconds compile_seconds warmup_seconds first_call_seconds "
    "has_reset samples calls_per_sample cpu_ratio threads flags turns peak_memory_mb "
    "baseline_memory_mb device_memory_mb error tolerance answer own_check repeatable all_double "
    "short_of_memory elements bytes_moved working_set_bytes operations metrics rates machine "
    "format_version id round study parameters identity timeout memory_gb default_memory started "
    "wall_seconds commit dirty heat rivals transcripts reading",
    added="modes warnings hash_seed reused_compiled attempt is_a_quantity single_calls "
    "single_call_count calls_asked flaws where_wrong printout earlier_answer kept_seconds",
    usage="effort",
    traced="footprint",
)

# The manifest.
stored_as(Objective, "column is_maximized")
stored_as(Goal, "objectives limits across", added="watched")
stored_as(Revision, "name commit subject follows")
stored_as(Point, "id parameters rounds unmeasured")
stored_as(Step, "cell id seconds")
stored_as(SearchState, "held size size_is_exact steps", added="input_axes", checkpoint="trail")
stored_as(Roles, "threads layout platform processes number_type variant ranks")
stored_as(
    Description,
    "name roles settings undeclared plain size approximations limits units given reading",
    added="added",
)
stored_as(
    Sweep,
    "name study axes rounds precision tolerance allow_inaccurate profile points is_sparse strategy",
    added="least_rounds is_brief goal predict is_cold allow_warm is_quick",
    states="courses",
)
stored_as(Presentation, "title labels formats", added="plot phases")
stored_as(Manifest, "format_version machine command sweeps calibration presentation unfinished_run")
