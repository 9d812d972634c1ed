"""The workflow's own files, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    in_wheel = _PACKAGE / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parents[1] / name


def workflow_path() -> str:
    """The Snakefile to `include`, or to name in a `module`."""
    return str(shipped("workflow") / "scalesweep.smk")
