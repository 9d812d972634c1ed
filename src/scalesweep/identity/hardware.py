"""Which processor and GPUs this host has, found without starting any of them."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from scalesweep.processor import processor, processor_model
from scalesweep.store.format import WORK, write_whole
from scalesweep.worker.host import visible_gpus

FACTS = PROCESSOR, MODEL, GPU = "the processor", "the processor's model", "the GPU"
_PCI = Path("/sys/bus/pci/devices")
_PCI_CLASSES = ("0x03", "0x12")
"""Display controllers and accelerators."""
_PROFILE = WORK / "profile.json"
CHOOSING_NODES = ("slurm_partition", "constraint", "gpu_model", "gres")
_OPTIONS_CHOOSING_NODES = re.compile(
    r"(?:--(?:partition|constraint|nodelist|clusters|gres|gpus[\w-]*)[ =]|(?<!\S)-[pCwM] ?)\S+"
)


@cache
def _gpus(visible: str) -> str:
    """The models of those that are visible. Any but NVIDIA's go by their PCI numbers."""
    models = []
    if shutil.which("nvidia-smi"):
        listed = subprocess.getoutput("nvidia-smi -L")
        found = re.findall(r"^GPU (\d+): (.+) \(UUID: (.+)\)", listed, re.M)
        chosen = [name for index, name, uuid in found if {index, uuid} & {*visible.split(",")}]
        models = chosen or [name for _, name, _ in found]
    for device in () if models else _PCI.glob("*"):
        with suppress(OSError):
            if (device / "class").read_text().startswith(_PCI_CLASSES):
                models.append(":".join((device / f).read_text()[2:6] for f in ("vendor", "device")))
    return ", ".join(sorted(set(models)))


def hardware_fact(name: str) -> str:
    return (
        _gpus(visible_gpus())
        if name == GPU
        else processor_model()
        if name == MODEL
        else processor()[0]
    )


def nodes_asked_for(profile: Mapping[str, object], own: Mapping[str, object]) -> dict[str, str]:
    """Those of a cluster job's resources that choose its hardware. A sweep's own come first."""
    given = {**profile, **own}
    extra = " ".join(str(each.get("slurm_extra") or "") for each in (profile, own))
    asked = {name: str(given[name]) for name in CHOOSING_NODES if given.get(name)}
    return asked | {"slurm_extra": " ".join(_OPTIONS_CHOOSING_NODES.findall(extra))}


def last_profile() -> dict[str, object]:
    """That of the last run on a cluster, for commands that Snakemake tells of none."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_PROFILE.read_bytes()))
    return {}


def remember_profile(profile: Mapping[str, object]) -> None:
    write_whole(_PROFILE, json.dumps(nodes_asked_for(profile, {})))
