"""The manifest: which sweeps a results folder shows, and which points are in each."""

import json
from pathlib import Path
from typing import Any

from scalesweep.model.sweeps import Manifest
from scalesweep.store.codec import from_fields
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
        return from_fields(Manifest, fields)
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(
            f"{path.parent} is not a results folder: it has no {path.name}. "
            "A `snakemake` run writes one."
        ) from None
    except (ValueError, KeyError) as error:
        raise StoreError(f"{path} is damaged ({error}). Run `snakemake` to rewrite it.") from None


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
