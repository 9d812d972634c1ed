"""Anyone's frame of measurements, read for one target: which rows count, and what is hardware."""

import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from scalesweep.analysis.columns import CORES, MEMORY, RESULT_COLUMNS
from scalesweep.core.wording import listing, suggestion
from scalesweep.stats.forecasts.outlook import Observation

_KINDS = {
    "cores": "core|cpu|processor",
    "ranks": "rank|proc|processe?|task|worker|job",
    "threads": "thread",
    "nodes": "node",
    "gpus": "gpu|device",
}
_FINISHED = ("ok", "completed", "success", "done")
MIXED = 1.5
"""The factor between rows at one place from which they are taken for different experiments."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    observed: list[Observation]
    target: dict[str, float]
    hardware: str | None
    """The one count that varies."""
    cores: float | None
    """At the target."""
    node_cores: float


def experiment(table: Any, asked: dict[str, Any]) -> Experiment:
    frame = pd.DataFrame(table).rename(columns=lambda name: str(name).strip())
    frame = frame.rename(columns=_as_asked(frame, [*asked, "seconds"]))
    target = {n: float(v) for n, v in asked.items() if pd.api.types.is_number(v) and v is not True}
    target = {name: value for name, value in target.items() if 0 < value < math.inf}
    if not target:
        raise ValueError("Give the run to forecast by positive numbers, as in cores=512, n=1e6.")
    for name in asked.keys() - target.keys():
        if not (chosen := frame[name] == asked[name]).any():
            known = listing(frame[name].astype(str).unique())
            raise ValueError(f"No row has {name}={asked[name]}. There are {known}.")
        frame = frame[chosen]
    frame = _usable(frame, list(target))
    counts = [name for name in target if _kind(name, frame)]
    hardware = max(counts, key=lambda name: _claim(name, frame, target), default=None)
    for name in (name for name in counts if hardware and name != hardware):
        if _per(frame, name, hardware) == target[name] / target[hardware or name]:
            del target[name]
        elif (chosen := frame[name] == target[name]).any():
            frame = frame[chosen]
    _require_one_experiment(frame, list(target))
    # Only a column of nodes shows that a run on more cores would need further ones.
    has_nodes = hardware and "nodes" in frame and len(frame)
    return Experiment(
        observed=_observed(frame, list(target)),
        target=target,
        hardware=hardware,
        cores=_cores_at(frame, hardware, target),
        node_cores=float(frame[hardware].max()) if has_nodes else math.inf,
    )


def _kind(name: str, frame: pd.DataFrame) -> str | None:
    """A column `p` counts processes, unless the time grows faster than it does."""
    if name.lower() in ("p", "np"):
        slopes = np.log(frame.groupby(name)["seconds"].median().reset_index()).diff()
        return None if slopes["seconds"].sum() > slopes[name].sum() else "ranks"
    if re.fullmatch(r".*(thread|cpu|core)s?.per.(rank|task|proc\w*)", name.lower()):
        return "threads"
    words = re.split(r"[^a-z]+", name.lower().removesuffix("_per_node").strip("_"))
    last = words[-2] if words[1:] and words[-1] == "count" else words[-1]
    kinds = (kind for kind, nouns in _KINDS.items() if re.fullmatch(f"n?({nouns})s?", last))
    return None if "per" in words else next(kinds, None)


def _claim(name: str, frame: pd.DataFrame, target: dict[str, float]) -> tuple[Any, ...]:
    beyond = max(1, target[name] / frame[name].max())
    return frame[name].nunique() > 1, beyond, name == CORES, frame[name].nunique()


def _per(frame: pd.DataFrame, name: str, unit: str | None) -> float | None:
    """The one column over the other, if that is the same in all rows."""
    ratios = pd.to_numeric(frame[name], errors="coerce") / (frame[unit] if unit else 1)
    return float(ratios.iloc[0]) if ratios.nunique() == 1 else None


def _cores_at(frame: pd.DataFrame, hardware: str | None, target: dict[str, float]) -> float | None:
    kinds = {kind: name for name in frame if (kind := _kind(name, frame))}
    kind, count = hardware and _kind(hardware, frame), target.get(hardware or "", 1.0)
    if kind == "cores":
        return count
    if "cores" in kinds and (each := _per(frame, kinds["cores"], hardware)):
        return each * count
    inner = {"nodes": ("cores", "ranks", "threads"), "ranks": ("threads",), "threads": ("ranks",)}
    names = [kinds[each] for each in inner.get(kind or "", ()) if each in kinds]
    factors = [_per(frame, name, None) or _per(frame, name, hardware) for name in names]
    if kind not in inner or (kind == "nodes" and not factors) or None in factors:
        return None
    return count * math.prod(filter(None, factors[:1] if "cores" in kinds else factors))


def _as_asked(frame: pd.DataFrame, names: list[str]) -> dict[str, str]:
    """A column may have another letter case."""
    renamed = {}
    for name in (name for name in names if name not in frame):
        alike = [column for column in frame if str(column).lower() == name.lower()]
        if len(alike) != 1:
            raise ValueError(f"The table has no column '{name}'. {suggestion(name, list(frame))}")
        renamed[alike[0]] = name
    return renamed


def _usable(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Rows that are correct and calm, and have all their numbers."""
    if {"status", "timing_flags"} <= set(frame):
        is_busy = frame["timing_flags"].astype(str).str.contains("busy")
        frame = frame[(frame["status"] == "ok") & ~is_busy]
    for name in (name for name in frame if name.lower() in ("status", "state")):
        has_finished = frame[name].astype(str).str.lower().isin(_FINISHED)
        frame = frame[has_finished] if has_finished.any() else frame
    if pd.api.types.is_timedelta64_dtype(frame["seconds"]):
        frame = frame.assign(seconds=frame["seconds"].dt.total_seconds())
    frame = frame.dropna(subset=[*names, "seconds"])
    for name in [*names, "seconds"]:
        values = pd.to_numeric(frame[name], errors="coerce")
        if len(odd := frame[name][~((values > 0) & np.isfinite(values))]):
            raise ValueError(
                f"The column '{name}' holds {odd.iloc[0]!r}, which is no positive number."
            )
        frame = frame.assign(**{name: values})
    return frame


def _require_one_experiment(frame: pd.DataFrame, names: list[str]) -> None:
    """Repeated runs are welcome, but not those of several variants or sizes under one name."""
    logs = np.log(frame["seconds"].astype(float))
    strays = logs - logs.groupby([frame[name] for name in names]).transform("mean")
    ours = {*RESULT_COLUMNS} - {"sweep", "study", "machine", CORES}
    for column in (name for name in frame if name not in {*names, *ours}):
        labels = frame[column].astype(str)
        if 1 < labels.nunique() <= len(frame) / 2:
            means = strays.groupby(labels).mean()
            is_hardware = _kind(column, frame) and strays.any()
            within = labels.groupby([frame[name] for name in names]).nunique().max() > 1
            if within and (is_hardware or means.max() - means.min() > math.log(MIXED)):
                raise ValueError(
                    f"The rows differ by {column}, so they are not one experiment. Name it too, or "
                    f"keep only the rows of one of {listing(labels.unique(), 4)}."
                )


def _observed(frame: pd.DataFrame, names: list[str]) -> list[Observation]:
    return [
        Observation(
            place={name: float(row[name]) for name in names},
            seconds=float(row["seconds"]),
            megabytes=float(pd.to_numeric(row.get(MEMORY, math.nan), errors="coerce")),
            nodes=int(row["nodes"])
            if isinstance(row.get("nodes"), Real) and row["nodes"] > 1
            else 1,
        )
        for row in frame.to_dict("records")
    ]
