"""Each section is kept until it changes, so that Matplotlib is loaded only to draw one."""

import multiprocessing
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from scalesweep.analysis.machines import Gathered, gather
from scalesweep.analysis.profiles import path_of
from scalesweep.analysis.table import SweepTable
from scalesweep.present.findings.study import report_file
from scalesweep.present.sections import Common, Section, report_sources
from scalesweep.store.cache import Cache
from scalesweep.store.codec import to_json
from scalesweep.store.digests import content_digest
from scalesweep.store.format import modified

_MOST_PROCESSES = 8
_TO_DRAW: list[Callable[[], Section]] = []
"""Forked processes inherit it, so that no table has to be pickled."""


def all_sections(
    tables: list[SweepTable], shared: Common, cache: Path, processes: int
) -> tuple[dict[str, Section], Section]:
    """Those of the sweeps by their titles, and that of the machine's ceilings.

    Several `processes` are forked, which is safe only where no thread or JAX has started.
    """
    kept = Cache("sections", Section, spare=0, folder=cache)
    common = [list(map(content_digest, report_sources())), to_json(shared)]
    variants = list(dict.fromkeys(name for table in tables for name in _variants(table)))
    sweeps = [
        (each, {v: variants.index(v) for v in _variants(each.whole)}) for each in gather(tables)
    ]
    inputs = [*([common, *_inputs_of(*sweep)] for sweep in sweeps), common]
    sections = list(map(kept.get, inputs))
    if not shared.all_ceilings:
        sections[-1] = Section()
    if missing := [place for place, section in enumerate(sections) if section is None]:
        from scalesweep.present.drawing import draw_ceilings, draw_sweep

        draws: list[Callable[[], Section]] = [
            *(partial(draw_sweep, *sweep, shared) for sweep in sweeps),
            partial(draw_ceilings, shared),
        ]
        for place, section in zip(
            missing, _drawn([draws[at] for at in missing], processes), strict=True
        ):
            kept.put(inputs[place], section)
            sections[place] = section
    kept.save()
    *own, ceilings = filter(None, sections)
    return {each.title: section for (each, _), section in zip(sweeps, own, strict=True)}, ceilings


def _variants(table: SweepTable) -> list[str]:
    """Only a swept one takes a place in the palette, whose later colours are pale."""
    if (name := table.roles.variant) is None or name not in table.varying:
        return []
    return list(dict.fromkeys(str(result[name]) for result in table.results))


def _inputs_of(gathered: Gathered, variants: Mapping[str, int]) -> list[object]:
    table = gathered.whole
    own_file = report_file(table.sweep.study.name)
    results = [*table.results, *(gathered.warm.results if gathered.warm else ())]
    times = [(round_.started, round_.seconds) for result in results for round_ in result.rounds]
    profiles = [modified(path_of(result)) for result in table.ok if table.sweep.profile]
    return [to_json(table.sweep), times, variants, profiles, own_file and content_digest(own_file)]


def _drawn(draws: list[Callable[[], Section]], processes: int) -> list[Section]:
    if (count := min(processes, len(draws), _MOST_PROCESSES)) < 2:
        return [draw() for draw in draws]
    _TO_DRAW[:] = draws
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_draw, range(len(draws))))


def _draw(place: int) -> Section:
    return _TO_DRAW[place]()
