"""The manifest: which sweeps a results folder shows, and which points are in each."""

import json
from pathlib import Path
from typing import Any

from scalesweep.core.sweeps import Manifest
from scalesweep.registry import STRATEGIES, TARGETS
from scalesweep.store.codec import from_fields, to_fields
from scalesweep.store.format import StoreError, require_known_version

_FORMAT_1_ROLES = {
    "threads": "threads",
    "layout": "layout",
    "platform": "platform",
    "processes": "processes",
    "number_type": "dtype",
    "variant": "variant",
}


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        require_known_version(fields["format_version"], path)
        if fields["format_version"] == 1:
            _upgrade_format_1(fields)
        for sweep in fields["sweeps"]:
            _restore_what_is_registered(sweep)
        return from_fields(Manifest, fields)
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(
            f"{path.parent} is not a results folder: it has no {path.name}. "
            "Name the folder that a `snakemake` run has written."
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{path} is damaged, or is not scalesweep's ({error}). Move it away, and `snakemake` "
            "writes a new one."
        ) from None


def manifest_text(manifest: Manifest) -> str:
    """A sweep has each strategy's key, and all but its own are null."""
    fields = to_fields(manifest)
    for sweep, stored in zip(manifest.sweeps, fields["sweeps"], strict=True):
        del stored["strategy"]
        for kind in filter(lambda kind: kind.key, STRATEGIES):
            stored[kind.key] = to_fields(sweep.strategy) if type(sweep.strategy) is kind else None
        stored["study"]["reading"] = to_fields(sweep.study.reading)
    return json.dumps(fields)


def _restore_what_is_registered(sweep: dict[str, Any]) -> None:
    kind = next((k for k in STRATEGIES if sweep.get(k.key) is not None), STRATEGIES.kinds[0])
    sweep["strategy"], study = from_fields(kind, sweep.get(kind.key, {})), sweep["study"]
    for target in TARGETS:
        if target.reading and target.key == study["name"] and study.get("reading"):
            study["reading"] = from_fields(target.reading, study["reading"])


def _upgrade_format_1(fields: dict[str, Any]) -> None:
    """There, points had their sweep's rounds, roles went by name, and calibration was a sweep."""
    for sweep in fields["sweeps"] + fields["calibration"]:
        names = sweep["points"][0]["parameters"]
        sweep["study"]["roles"] = {
            role: name for role, name in _FORMAT_1_ROLES.items() if name in names
        }
        for point in sweep["points"]:
            point["rounds"] = [] if point["unmeasured"] else list(range(sweep["rounds"]))
    fields["calibration"] = [point for sweep in fields["calibration"] for point in sweep["points"]]
