"""The `scalesweep` command. Each command imports what it needs, so that all start quickly."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from scalesweep.plan.errors import ConfigError
from scalesweep.store.format import StoreError

app = typer.Typer(
    help="Scaling studies. Sweeps themselves run with `snakemake --cores all`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--configfile", help="As given to snakemake. [default: config/config.yaml]"),
]
Directory = Annotated[
    Path,
    typer.Option("--directory", "-d", exists=True, file_okay=False, help="The working directory."),
]
Cores = Annotated[
    str | None,
    typer.Option("--cores", "-c", help="As given to snakemake. [default: node_cores, or else all]"),
]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (ConfigError, StoreError, OSError) as error:
        typer.echo(f"scalesweep: {error}", err=True)
        raise typer.Exit(2) from None


def _core_count(cores: str | None) -> int:
    from scalesweep.measure.machine import usable_cores

    if cores is None or cores.lower() == "all":
        return usable_cores(None)
    if not cores.isdecimal() or int(cores) < 1:
        raise ConfigError(f"--cores {cores}: expected a number or 'all'.")
    return int(cores)


@app.command()
def init(
    directory: Annotated[Path, typer.Argument()] = Path(),
    command: Annotated[
        bool, typer.Option("--command", help="With a C program, not Python.")
    ] = False,
) -> None:
    """Start a folder with a Snakefile, a config and an example kernel."""
    from scalesweep.cli.starter_files import write_starter

    with _plain_errors():
        written = write_starter(directory, command)
    typer.echo(f"Wrote {', '.join(written)} in {directory}.\nRun `snakemake --cores all` there.")


@app.command()
def studies(
    names: Annotated[list[str] | None, typer.Argument(help="[default: the built-in ones]")] = None,
) -> None:
    """List studies with their parameters, defaults and units."""
    from scalesweep.cli.catalogue import describe_studies

    with _plain_errors():
        typer.echo(describe_studies(names))


@app.command()
def doctor() -> None:
    """Show this machine's cores and devices, test OpenCL, and name remedies."""
    from scalesweep.cli.diagnosis import diagnose

    for line in diagnose():
        typer.echo(line)


@app.command()
def status(
    configfile: ConfigFiles = None,
    directory: Directory = Path(),
    cores: Cores = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--config", help="KEY=VALUE, once for each key.")
    ] = None,
) -> None:
    """Say what a run would measure, why, and for about how long."""
    from scalesweep.cli.stores import config_from, describe_pending

    with _plain_errors():
        config = config_from(configfile, directory, overrides or [])
        count = config.node_cores if cores is None and config.node_cores else _core_count(cores)
        with chdir(directory):
            typer.echo(describe_pending(config, count))


@app.command()
def prune(
    configfile: ConfigFiles = None,
    directory: Directory = Path(),
    cores: Cores = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete them, not only list them.")
    ] = False,
) -> None:
    """List stored points that neither the configs nor the last report use."""
    from scalesweep.cli.pruning import prune_stores
    from scalesweep.cli.stores import config_from

    with _plain_errors():
        configs = (
            [config_from([file], directory) for file in configfile]
            if configfile
            else [config_from(None, directory)]
        )
        with chdir(directory):
            typer.echo(prune_stores(configs, _core_count(cores), delete))


@app.command()
def compare(
    old: Path,
    new: Path,
    html: Annotated[Path, typer.Option(help="Where to write the page.")] = Path("comparison.html"),
    margin: Annotated[
        float, typer.Option(min=0, help="Times within this share count as the same.")
    ] = 0.1,
) -> None:
    """Compare two results folders.

    Exits with 1 if a point is slower, its outputs changed or it no longer passes, and with 2 if the
    folders cannot be compared.
    """
    from scalesweep.analysis.comparison import compare as compare_tables
    from scalesweep.analysis.table import read_tables
    from scalesweep.report.comparison_page import comparison_page, comparison_text
    from scalesweep.store.format import write_whole

    with _plain_errors():
        changes = compare_tables(read_tables(old), read_tables(new), margin)
        typer.echo(comparison_text(changes))
        if all(change.verdict.startswith("only in") for change in changes):
            raise StoreError(
                "The folders have no point with the same study and parameters, threads included."
            )
        write_whole(html, comparison_page(str(old), str(new), changes, margin))
    typer.echo(f"Page: {html}")
    raise typer.Exit(int(any(change.is_regression for change in changes)))
