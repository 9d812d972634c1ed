"""What Snakemake was asked to do: which config, on how many cores, and where."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, validate
from scalesweep.config.loading import load_config
from scalesweep.config.reading import DEFAULT_CONFIG, read_file
from scalesweep.engine.machine import require_linux, usable_cores
from scalesweep.identity.hardware import CHOOSING_NODES
from scalesweep.store.format import dataset_name

NO_NODE_CORES = (
    "On a cluster the config needs 'node_cores': the physical cores of one node, for example "
    "'node_cores: 64'."
)


@dataclass(frozen=True)
class Invocation:
    config: Config
    only: list[str]
    """The sweeps whose datasets are all that was asked for. Otherwise it is empty."""
    cores: int
    on_cluster: bool
    profile: dict[str, object]
    """Those of the default resources that choose a cluster's nodes."""
    measure_all: bool
    executes: bool
    deletes_outputs: bool
    only_looks: bool
    """True for options such as --dag and --unlock, which unlike a dry run promise no run."""
    is_brief: bool
    """Snakemake's account of its jobs would tell the user nothing."""
    command: str


def _config(workflow: Any, config: Mapping[str, Any]) -> Config:
    given = [Path(file) for file in workflow.overwrite_configfiles]
    declared = [Path(file) for file in workflow.configfiles if Path(file) not in given]
    if not workflow.modifier.is_main_snakefile():
        # A module gets its config from the user's Snakefile. The files are still checked.
        for file in declared + given:
            read_file(file)
        return validate(config)
    replaced = any("sweeps" in read_file(file) for file in given)
    files = given if replaced else declared + given
    return load_config(
        files, workflow.config_settings.config, Path(workflow.basedir) / DEFAULT_CONFIG
    )


def _choice_of_nodes(workflow: Any) -> dict[str, object]:
    defaults = dict((workflow.resource_settings.default_resources or {}).items())
    given = {name: defaults[name] for name in (*CHOOSING_NODES, "slurm_extra") if name in defaults}
    return {name: getattr(each, "raw", each) for name, each in given.items()}


def _sweeps_among(targets: list[str], config: Config) -> list[str]:
    datasets = {(config.results_folder / dataset_name(n)).absolute(): n for n in config.sweeps}
    asked = {Path(target).absolute() for target in targets}
    return [name for path, name in datasets.items() if path in asked] * (asked <= datasets.keys())


def read_invocation(workflow: Any, config: Mapping[str, Any]) -> Invocation:
    """Snakemake names its executor only after parsing, so this goes by `--jobs` and `--cores`."""
    from snakemake.cli import get_argument_parser

    require_linux()
    checked = _config(workflow, config)
    typed, _ = get_argument_parser().parse_known_args(sys.argv[1:])
    cores, jobs = workflow.resource_settings.cores, workflow.resource_settings.nodes
    dry_run = workflow.output_settings.dryrun
    if dry_run and typed.cores is None and cores == 1:  # Snakemake's stand-in for "not given".
        cores = None
    on_cluster = jobs is not None and checked.node_cores is not None
    if jobs is not None and cores is None and not on_cluster and not dry_run:
        raise ConfigError(NO_NODE_CORES)
    only_looks = (typed.report, typed.lint, typed.unlock, typed.dag, typed.rulegraph, typed.summary)
    return Invocation(
        config=checked,
        only=_sweeps_among(typed.targets or [], checked),
        cores=checked.node_cores if on_cluster and checked.node_cores else usable_cores(cores),
        on_cluster=on_cluster,
        profile=_choice_of_nodes(workflow),
        measure_all=typed.forceall,
        executes=not dry_run and not any(only_looks),
        deletes_outputs=typed.delete_all_output,
        only_looks=any(only_looks),
        is_brief=workflow.modifier.is_main_snakefile() and not on_cluster and not typed.verbose,
        command=shlex.join(["snakemake", *sys.argv[1:]]),
    )
