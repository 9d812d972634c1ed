"""The `scalesweep` command. Each command imports what it needs, so that all start quickly."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from scalesweep import __version__
from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import what_to_install
from scalesweep.store.format import StoreError

app = typer.Typer(
    help="Scaling studies. Try `race` first. Whole sweeps run with `snakemake --cores all`.",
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
Overrides = Annotated[
    list[str] | None, typer.Option("--config", help="KEY=VALUE, once for each key.")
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


def _core_count(cores: str | None, node_cores: int | None = None) -> int:
    from scalesweep.engine.machine import usable_cores

    if cores is None and node_cores:
        return node_cores
    if cores is None or cores.lower() == "all":
        return usable_cores(None)
    if not cores.isdecimal() or int(cores) < 1:
        raise ConfigError(f"--cores {cores}: expected a number or 'all'.")
    return int(cores)


def _print_the_version(is_asked_for: bool) -> None:
    if is_asked_for:
        typer.echo(f"scalesweep {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_the_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


class _TakingPairs(typer.core.TyperCommand):
    """Typer has no option that takes two words and can be repeated, so they become one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for place in reversed(range(len(args) - 2)):
            if args[place] in ("-L", "--parameter-list"):
                args[place + 1 : place + 3] = [f"{args[place + 1]}={args[place + 2]}"]
        return super().parse_args(ctx, args)


@app.command(cls=_TakingPairs)
def race(
    commands: Annotated[list[str], typer.Argument(help="Shell lines, each in quotes.")],
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="Values for {NAME} in the lines."),
    ] = None,
    lists: Annotated[
        list[str] | None,
        typer.Option("--parameter-list", "-L", metavar="NAME A,B", help="The same."),
    ] = None,
    scan: Annotated[
        tuple[str, str, str] | None,
        typer.Option("--parameter-scan", "-P", metavar="NAME MIN MAX", help="A range of values."),
    ] = None,
    step: Annotated[
        str | None,
        typer.Option("--parameter-step-size", "-D", metavar="STEP", help="Of that range."),
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option("--name", "--command-name", "-n", help="Once for each command, in order."),
    ] = None,
    before: Annotated[
        list[str] | None,
        typer.Option(
            "--before",
            "--prepare",
            "-p",
            metavar="LINE",
            help="Untimed, before each run. One for all, or one each.",
        ),
    ] = None,
    setup: Annotated[
        str, typer.Option("--setup", "-s", metavar="LINE", help="Untimed, before all runs.")
    ] = "",
    cleanup: Annotated[
        str, typer.Option("--cleanup", "-c", metavar="LINE", help="Untimed, after all runs.")
    ] = "",
    source: Annotated[
        Path | None,
        typer.Option("--input", metavar="FILE", help="Standard input for each run, or `null`."),
    ] = None,
    ignores_failure: Annotated[
        bool, typer.Option("--ignore-failure", "-i", help="Any exit code counts as success.")
    ] = False,
    has_no_shell: Annotated[
        bool, typer.Option("-N", help="Each command is a program with its words, not shell syntax.")
    ] = False,
    runs: Annotated[
        int | None,
        typer.Option(
            "--runs", "-r", help="Exactly so many of each. [default: as the verdict needs]"
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(help="Seconds, for a few runs together. [default: 3600]")
    ] = None,
    allow_warm: Annotated[
        bool, typer.Option("--allow-warm", help="Files that earlier runs leave are meant to count.")
    ] = False,
    warmup: Annotated[
        int, typer.Option("--warmup", "-w", min=0, help="Untimed runs of each, to begin with.")
    ] = 0,
    csv: Annotated[Path | None, typer.Option(help="Write the columns of summary.csv.")] = None,
    json: Annotated[Path | None, typer.Option(help="Write those and the verdict.")] = None,
    export_json: Annotated[Path | None, typer.Option(help="Write hyperfine's JSON.")] = None,
    markdown: Annotated[
        Path | None,
        typer.Option("--markdown", "--export-markdown", help="Write the table that is shown."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep it as a folder for Snakemake.")
    ] = None,
) -> None:
    """Time commands against each other.

    \b
        scalesweep race 'gzip -6 -c data' 'zstd -c data'
        scalesweep race 'make -B -j {j}' --grid j=1,2,4

    Exits with 1 if a command fails.
    """
    from scalesweep.cli.racing import run_race, values_given
    from scalesweep.racing.commands import CommandRace

    with _plain_errors():
        given = CommandRace(
            commands=commands,
            names=name or [],
            values=values_given(grid or [], lists or [], scan, step),
            before=before or [],
            setup=setup,
            cleanup=cleanup,
            input=None if source == Path("null") else source,
            runs=runs,
            warmup=warmup,
            timeout=timeout,
            allow_warm=allow_warm,
            ignores_failure=ignores_failure,
            has_a_shell=not has_no_shell,
        )
        exports = {"csv": csv, "json": json, "export-json": export_json, "markdown": markdown}
        code = run_race(given, exports, save, names_its_input=source is not None)
    raise typer.Exit(code)


@app.command()
def init(
    directory: Annotated[Path, typer.Argument()] = Path(),
    command: Annotated[
        bool, typer.Option("--command", help="With a C program, not Python.")
    ] = False,
) -> None:
    """Start a folder with a Snakefile, a config and an example kernel."""
    from scalesweep.pipeline.starter_files import write_starter

    with _plain_errors():
        written = write_starter(directory, command)
    typer.echo(f"Wrote {', '.join(written)} in {directory}.\nRun `snakemake --cores all` there.")
    if lack := what_to_install(["snakemake"]):
        typer.echo(f"That {lack} Or call `scalesweep.run('config/config.yaml')` from Python.")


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

    with _plain_errors():
        for line in diagnose():
            typer.echo(line)


@app.command()
def status(
    configfile: ConfigFiles = None,
    directory: Directory = Path(),
    cores: Cores = None,
    overrides: Overrides = None,
) -> None:
    """Say what a run would measure, why, and for about how long."""
    from scalesweep.cli.status import describe_pending
    from scalesweep.config.loading import config_from

    with _plain_errors():
        config = config_from(configfile, directory, overrides or [])
        count = _core_count(cores, config.node_cores)
        with chdir(directory):
            typer.echo(describe_pending(config, count))


@app.command()
def report(
    results: Annotated[
        list[Path] | None,
        typer.Argument(help="Results folders, one for each machine. [default: the config's]"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="[default: report.html, in the folder if there is only one]"),
    ] = None,
) -> None:
    """Make a report of whatever is stored, also while a run is going on."""
    from scalesweep.cli.reporting import make_report

    with _plain_errors():
        typer.echo(make_report(results or [], out))


@app.command()
def best(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[RESULTS] [SWEEP] [NAME=VALUE]...")
    ] = None,
) -> None:
    """Print the setting to use as JSON, for the nearest problem that was measured.

    \b
        scalesweep best results inference n=3000

    Exits with 1 if no setting there is correct and within the limits.
    """
    from scalesweep.cli.reporting import best_as_json

    with _plain_errors():
        try:
            typer.echo(best_as_json(words or []))
        except LookupError as error:
            typer.echo(f"scalesweep: {error}", err=True)
            raise typer.Exit(1) from None


@app.command()
def prune(
    configfile: ConfigFiles = None,
    directory: Directory = Path(),
    cores: Cores = None,
    overrides: Overrides = None,
    delete: Annotated[
        bool,
        typer.Option(
            "--delete",
            help="Move them to the results' folder `pruned`, where a run finds them again.",
        ),
    ] = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Delete the pruned stores for good.")
    ] = False,
) -> None:
    """List stored points that neither the configs nor the last run use."""
    from scalesweep.cli.pruning import prune_stores
    from scalesweep.config.loading import config_from

    with _plain_errors():
        # Several files may be configs of their own, or the parts of one.
        lists = (
            [configfile, *([file] for file in configfile)]
            if configfile and configfile[1:]
            else [configfile]
        )
        configs = [config_from(files, directory, overrides or []) for files in lists]
        requests = [(config, _core_count(cores, config.node_cores)) for config in configs]
        with chdir(directory):
            typer.echo(prune_stores(requests, delete, purge))


@app.command()
def compare(
    old: Annotated[Path | None, typer.Argument(help="A results folder.")] = None,
    new: Annotated[Path | None, typer.Argument(help="A later one.")] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="REV", help="In place of folders: measure it beside the working tree."
        ),
    ] = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
    html: Annotated[
        Path | None, typer.Option(help="Where to write the page. [default: comparison.html]")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(help="Where to write a summary for a pull request.")
    ] = None,
    margin: Annotated[
        float, typer.Option(min=0, help="Times within this share count as the same.")
    ] = 0.1,
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="It fails the comparison as time does."),
    ] = None,
    require_verdict: Annotated[
        bool,
        typer.Option(
            "--require-verdict",
            help="Exit with 1 if a point is inconclusive, or no changed file was used.",
        ),
    ] = False,
    pattern: Annotated[
        str | None,
        typer.Option("-k", metavar="PATTERN", help="Only the points with this in their names."),
    ] = None,
    only_lists: Annotated[
        bool, typer.Option("--list", help="Print the points' names, and measure nothing.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="A first look, which a full run goes on from.")
    ] = False,
    times_all: Annotated[
        bool, typer.Option("--all", help="Also time what runs no changed code.")
    ] = False,
    python: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Such as 3.12, or an interpreter.")
    ] = None,
    packages: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PACKAGE", help="Install this too, on both sides."),
    ] = None,
) -> None:
    """Compare two results folders, or a git revision and the working tree.

    Exits with 1 if a point is slower, its outputs changed or it no longer passes, and with 2 if one
    could not be measured, or looks worse and is undecided.
    """
    from scalesweep.cli import comparing

    with _plain_errors():
        comparing.page_to_write(html)
        of_a_run = [configfile, cores, pattern, only_lists, quick, times_all, python, packages]
        if (against or only_lists) and not old:
            from scalesweep.cli.against import Against
            from scalesweep.cli.against_config import config_or_assumed

            run = Against(
                config=config_or_assumed(configfile, python, packages or []),
                revision=against or "HEAD",
                cores=_core_count(cores),
                margin=margin,
                also=also or [],
                pattern=pattern or "",
                is_quick=quick,
                times_all=times_all,
            )
            if only_lists:
                raise typer.Exit(run.print_the_names())
            comparison = run.compared()
        elif old and new and not (against or any(of_a_run)):
            comparison = comparing.of_folders(old, new, margin, also or [])
        else:
            raise ConfigError(
                "Give two results folders, or else --against REV. Only that takes options such as "
                "--configfile, --cores and -k."
            )
        comparison.publish(html, markdown)
        code = comparison.exit_code(require_verdict)
    raise typer.Exit(code)
