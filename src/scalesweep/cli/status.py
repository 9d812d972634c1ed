"""`scalesweep status`: a config beside the stores that exist."""

import json
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from scalesweep.cli.estimates import RoundForecast, forecast_rounds
from scalesweep.cli.jobs import describe_further_points, describe_jobs
from scalesweep.config.keys import Config
from scalesweep.core.contests import Case
from scalesweep.core.points import Identity, Parameters
from scalesweep.core.report import Status
from scalesweep.core.rounds import Round
from scalesweep.core.sweeps import MOST_ROUNDS
from scalesweep.core.wording import aligned, counted, duration, listing
from scalesweep.engine.heats.tracer import covered_by
from scalesweep.engine.planning.jobs import make_specs
from scalesweep.engine.planning.pending import MISSING, find_pending
from scalesweep.engine.planning.plan import Plan, plan_without_snakemake
from scalesweep.masking.secrets import Secrets
from scalesweep.store.format import (
    CALIBRATION,
    PRUNED,
    STORE_SUFFIX,
    DamagedStore,
    store_name,
    stores_in,
)
from scalesweep.store.masked import masked_parameters
from scalesweep.store.rounds import read_round

MOST_LISTED, MOST_WARNINGS = 40, 6
_CAUSES = {
    "code": "code changed",
    "files": "input changed",
    "depends": "input changed",
    "libraries": "library changed",
    "machine": "machine label changed",
    "nodes": "nodes changed",
}


def _key(study: str, parameters: Parameters, secrets: Secrets) -> str:
    return json.dumps([study, masked_parameters(parameters, secrets)], sort_keys=True)


def _history(results: Path, secrets: Secrets) -> dict[str, list[Round]]:
    found = defaultdict(list)
    calibration = results.glob(f"{CALIBRATION}/*{STORE_SUFFIX}")
    for path in [*stores_in(results), *stores_in(results / PRUNED), *calibration]:
        with suppress(DamagedStore):
            record = read_round(path)
            found[_key(record.study, record.parameters, secrets)].append(record)
    return found


def _cause(case: Case, earlier: list[Round], secrets: Secrets) -> tuple[str, list[str]]:
    """Why a point is due, with the names of what changed.

    It goes by the newest of the stored points with the same parameters that differ least.
    """

    def comparable(identity: Identity) -> dict[str, object]:
        return vars(identity) | {"env": secrets.in_variables(identity.env)}

    def differences(record: Round) -> list[str]:
        then = comparable(record.identity)
        return [name for name, value in comparable(case.identity).items() if then[name] != value]

    if case.changed:
        return f"{case.changed} changed" + ", if the build differs" * case.awaits_its_build, []
    if not earlier:
        return "new point", []
    if all(found.identity.method != case.identity.method for found in earlier):
        return "method changed", []
    nearest = min(
        sorted(earlier, key=lambda r: r.started, reverse=True), key=lambda r: len(differences(r))
    )
    causes = dict.fromkeys(_CAUSES.get(name, f"{name} changed") for name in differences(nearest))
    then = nearest.traced.covered | nearest.identity.libraries
    now = covered_by(case) | case.identity.libraries
    names = [name for name in now if then.get(name, now[name]) != now[name]]
    return ", ".join(causes) or "new round", names


def _estimates(
    cases: list[Case], history: dict[str, list[Round]], secrets: Secrets
) -> tuple[dict[str, float], dict[str, RoundForecast]]:
    """Seconds of a round, by id, and the forecasts among them."""
    by_study = defaultdict(list)
    for record in (record for records in history.values() for record in records):
        by_study[record.study].append(record)
    typical = {s: statistics.median(r.wall_seconds for r in each) for s, each in by_study.items()}
    seconds, new = {}, []
    for case in {case.id: case for case in cases}.values():
        earlier = history.get(_key(case.study, case.point.parameters, secrets), [])
        if earlier:
            seconds[case.id] = statistics.median(r.wall_seconds for r in earlier)
        elif case.study in typical:
            new.append(case)
            if case.task.runs_python:
                seconds[case.id] = typical[case.study]
    forecasts = forecast_rounds(new, by_study) if new else {}
    return seconds | {key: each.wall.value for key, each in forecasts.items()}, forecasts


def describe_pending(config: Config, cores: int) -> str:
    plan = plan_without_snakemake(config, cores)
    return plan.secrets.in_value(_described(plan, cores))


def _described(plan: Plan, cores: int) -> str:
    config, secrets = plan.config, plan.secrets
    pending, history = find_pending(plan), _history(config.results_folder, secrets)
    seconds, forecasts = _estimates(
        [due.request.case for due in pending.due.values()], history, secrets
    )
    rows, estimates, counts = [], [], Counter[str]()
    for due in pending.due.values():
        case = due.request.case
        earlier = history.get(_key(case.study, case.point.parameters, secrets), [])
        estimate = seconds.get(case.id)
        cause, names = _cause(case, earlier, secrets) if due.reason == MISSING else (due.reason, [])
        counts[cause] += 1
        rows.append(
            [
                due.request.title,
                cause + (f" ({listing(names, 2)})" if names else ""),
                (duration(estimate) if estimate else "?") + " (forecast)" * (case.id in forecasts),
            ]
        )
        estimates.append(estimate)
    unmeasured = Counter(
        point.unmeasured
        for sweep in plan.manifest.sweeps
        for point in sweep.points
        if point.unmeasured
    )
    wanted = {
        store_name(case.folder, case.id, index)
        for contest in plan.contests
        for case in contest.cases
        for index in plan.store_index.rounds_wanted(case.folder, case.id, contest.rules)
    }
    lines = [f"{counted(len(wanted - pending.due.keys()), 'round')} up to date."]
    for (status, message), count in unmeasured.most_common(3):
        outcome = "would be skipped" if status == Status.SKIPPED else "cannot run"
        lines.append(f"{counted(count, 'point')} {outcome}: {secrets.in_prose(message)}")
    further = describe_further_points(pending)
    if pending.unprofiled:
        further.append(f"{counted(len(pending.unprofiled), 'point')} to profile.")
    lines += further
    if not rows:
        if further and cores == config.node_cores:
            lines += ["", describe_jobs(make_specs(pending, plan, cores), {})]
        return "\n".join(lines if further else [*lines, "Nothing to run."])
    causes = ", ".join(f"{cause}: {count:,}" for cause, count in counts.items())
    known = [estimate for estimate in estimates if estimate]
    time = (
        f"about {duration(sum(known))}, going by earlier runs"
        if known
        else "unknown until the study has run once"
    )
    if known and len(known) < len(rows):
        time += f", plus {counted(len(rows) - len(known), 'round')} with no estimate"
    plain = [contest for group in pending.groups for contest in group if not contest.exploration]
    if any(contest.rules.rounds == "auto" and contest.cases[1:] for contest in plain):
        time += f". Close calls add rounds, up to {MOST_ROUNDS} for a point"
    listed = aligned([["point", "why", "about"], *rows[:MOST_LISTED]]) + (
        "\n…" if rows[MOST_LISTED:] else ""
    )
    longest_first = sorted(forecasts.values(), key=lambda each: each.wall, reverse=True)
    warnings = [f"Warning: {text}" for each in longest_first for text in each.warnings()]
    jobs = []
    if cores == config.node_cores:
        by_point: defaultdict[str, list[float | None]] = defaultdict(list)
        for due, estimate in zip(pending.due.values(), estimates, strict=True):
            by_point[due.request.case.id].append(estimate)
        jobs = ["", describe_jobs(make_specs(pending, plan, cores), by_point)]
    return "\n".join(
        [
            listed,
            "",
            *lines,
            f"{counted(len(rows), 'round')} to run ({causes}).",
            f"Estimated time: {time}.",
            *warnings[:MOST_WARNINGS],
            *[f"Further such warnings: {len(warnings) - MOST_WARNINGS}."]
            * (len(warnings) > MOST_WARNINGS),
            *jobs,
        ]
    )
