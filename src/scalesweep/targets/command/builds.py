"""Building a command's program, once for each set of the values that the build uses."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from scalesweep.core.contests import Case
from scalesweep.core.placeholders import fill_line, fill_text, names_in, words_of
from scalesweep.core.points import TracedDependencies
from scalesweep.core.wording import compilers_error, number
from scalesweep.core.workspaces import Stray
from scalesweep.engine.heats.disturbance import SuspensionWatch
from scalesweep.engine.heats.processes import ProcessGroup
from scalesweep.engine.heats.site import Site
from scalesweep.file_lock import one_at_a_time
from scalesweep.identity.dependencies import Circumstances, dependencies_of
from scalesweep.identity.file_digests import FileDigests
from scalesweep.identity.places import Area, Places, is_below
from scalesweep.identity.present import Present, seen_from_a_login_node
from scalesweep.identity.rewritten import Rewritten
from scalesweep.identity.sources import COMPILED_SOURCE, COMPILER
from scalesweep.identity.traces import FileTrace, read_trace
from scalesweep.identity.variables import read_by_files
from scalesweep.masking.secrets import from_home
from scalesweep.processor import processor
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.targets.command.leftovers import Leftovers
from scalesweep.worker.command.pipes import hidden_failure, watching_pipes
from scalesweep.worker.command.program import OUT
from scalesweep.worker.command.shell import ending, readable
from scalesweep.worker.tracing import BUILD, wrapped
from scalesweep.worker.tracing.ageing import give_times_back
from scalesweep.worker.tracing.log import SETUID, seconds_lost_in

BUILDS = WORK / "builds"
IN_OUT = "out:"
"""It begins the name of a file in a build's folder. By itself, it stands for all their names."""


@dataclass(frozen=True, kw_only=True)
class Build:
    key: str
    """The same for all points that can share it."""
    line: str
    env: dict[str, str]
    setting: str
    """The values that it uses, in words."""

    @property
    def has_a_folder(self) -> bool:
        """Otherwise its program lies in the user's tree, where any other build may replace it."""
        return OUT in names_in(self.line).union(*map(names_in, self.env.values()))


@dataclass(frozen=True, kw_only=True)
class Built:
    folder: str = ""
    seconds: float | None = None
    compiler: str = ""
    modules: list[str] = field(default_factory=list)
    failure: str = ""
    log: str = ""
    run: str = ""
    traced: TracedDependencies | None = None
    products: dict[str, str] = field(default_factory=dict)
    """Digests of the files that it has written, by name."""
    variables: list[str] = field(default_factory=list)
    """Those that its sources read once they run."""

    def path_of(self, product: str, places: Places) -> str:
        if product.startswith(IN_OUT):
            return f"{self.folder}/{product.removeprefix(IN_OUT)}"
        return os.path.normpath(places.path_of(product))

    def replaced_among(self, products: list[str], present: Present) -> str | None:
        """One of those outside its folder that is no longer as it left it."""
        outside = (name for name in products if not name.startswith(IN_OUT))
        return next((n for n in outside if present.digest_of(n) != self.products.get(n)), None)


class Builds:
    def __init__(self) -> None:
        self._done: dict[str, Built] = {}
        self._digests = FileDigests()

    def ensure(self, build: Build, case: Case, site: Site, say: Callable[[str], None]) -> Built:
        """A job holds on to its builds, so that all its rounds measure one program."""
        now = partial(Present, case.workspace, self._digests)
        if not _is_in_place(build, self._done.get(build.key), now()):
            with one_at_a_time(BUILDS / "lock"):  # Another job may be building in the same tree.
                built = current_build(build, case, present := now(), processor()[0])
                is_doubted = site.builds_anew or (built and built.traced and built.traced.unseen)
                if not _is_in_place(build, built, present) or (
                    built and is_doubted and built.run != site.run
                ):
                    say(f"Building with {build.setting}." if build.setting else "Building.")
                    built = _build(build, case, site, now())
            assert built is not None
            self._done[build.key] = built
        return self._done[build.key]


def _is_in_place(build: Build, built: Built | None, present: Present) -> bool:
    if built is None or build.has_a_folder:
        return built is not None
    return built.replaced_among(list(built.products), present) is None


def _folder(build: Build, on_processor: str) -> Path:
    """By processor too, because of flags such as -march=native."""
    return (BUILDS / digest([build.key, on_processor])[:16]).absolute()


def current_build(build: Build, case: Case, present: Present, on_processor: str) -> Built | None:
    """A folder that has moved is built again, since a program may hold its path."""
    folder = _folder(build, on_processor)
    with suppress(OSError, ValueError):
        built = from_json(Built, (record := folder.with_suffix(".json")).read_bytes())
        if built.traced and built.folder == str(folder) and folder.is_dir():
            changes = present.changes(built.traced, case.shell)
            if case.identity.nodes:
                changes = seen_from_a_login_node(changes, record.stat().st_mtime_ns)
            return None if changes else built
    return None


def _build(build: Build, case: Case, site: Site, present: Present) -> Built:
    """`present` has not looked at anything yet."""
    folder = _folder(build, processor()[0])
    folder.with_suffix(".json").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    case.workspace.before_a_build(build.key)
    rewritten = Rewritten()
    leftovers = Leftovers(BUILDS / "leftovers.json", present.places.root, build.line, build.key)
    with (
        tempfile.TemporaryDirectory(dir=folder.parent) as name,
        rewritten.by_rounds(present.digests),
    ):
        scratch = Path(name)
        give_times_back(folder.parent)  # The last build may have been killed.
        leftovers.clear_away(scratch)
        try:
            built = _run(build, case, folder, scratch)
            if built.failure and read_trace(scratch).unseen.endswith(SETUID):
                built = _run(build, case, folder, scratch, is_traced=False)
        finally:
            give_times_back(folder.parent)
            leftovers.note(trace := read_trace(scratch))
        known = Circumstances(
            shell=case.shell,
            results=site.scratch.parent.absolute(),
            lines=[build.line],
            is_a_build=True,
            has_its_own_path="PATH" in build.env,
            has_failed=bool(built.failure),
            rewritten=rewritten,
        )
        traced = dependencies_of(trace, present, known)
        try:
            built = replace(
                built, run=site.run, traced=case.workspace.own(traced, present.digest_of)
            )
        except Stray as error:
            built = replace(built, failure=str(error), traced=traced)
        if not built.failure and (old := leftovers.taken_by(trace)):
            failure = (
                f"The build took {old} as another setting's build had left it. Let it compile into "
                "{out}, or make that file outside the build."
            )
            built = replace(built, failure=failure)
        if built.failure:
            return built
        named = [word.rpartition("=")[2] for word in words_of(build.line, case.point.parameters)]
        compiler, modules = _facts(trace.programs or named, scratch / "shell")
    sources = [p for p in trace.found if COMPILED_SOURCE.search(p) and p not in trace.written]
    own = [p for p in sources if present.places.area_around(p) is Area.USERS]
    built = replace(
        built,
        compiler=compiler,
        modules=modules,
        products=_products(folder, trace, present),
        variables=sorted(read_by_files(own, has_children=False)),
    )
    present.save()
    write_whole(folder.with_suffix(".json"), to_json(built))
    return built


def _products(folder: Path, trace: FileTrace, present: Present) -> dict[str, str]:
    inside = present.digests.below(str(folder))
    products = {IN_OUT + name: text for name, text in inside.items()}
    for path in trace.written - set(trace.appended):
        is_the_users = present.places.area_around(path) is Area.USERS
        if is_the_users and not is_below(path, str(folder)) and Path(path).is_file():
            products[from_home(present.places.name_of(path))] = str(present.digests.of(path))
    return products | {IN_OUT: digest(sorted(inside))}


def _facts(programs: list[str], shell: Path) -> tuple[str, list[str]]:
    """The compilers that ran and the loaded modules, under the variables that the line has left."""
    compilers = [each for each in dict.fromkeys(programs) if COMPILER.fullmatch(each)]
    script = '. "$0"; echo "${LOADEDMODULES:-}"; for each; do "$each" --version | head -1; done'
    asked = subprocess.run(
        ["bash", "-c", script, shell, *compilers], stdin=subprocess.DEVNULL, capture_output=True
    )
    modules, *versions = readable(asked.stdout).split("\n")
    return "; ".join(dict.fromkeys(filter(None, versions))), list(filter(None, modules.split(":")))


def _run(build: Build, case: Case, folder: Path, scratch: Path, is_traced: bool = True) -> Built:
    values = {**case.point.parameters, OUT: str(folder)}
    own = {name: fill_text(text, values) for name, text in build.env.items()}
    at_its_end = shlex.quote(f"export -p >{shlex.quote(str(scratch / 'shell'))}")
    script = f"trap {at_its_end} EXIT; exec </dev/null >&2; {fill_line(build.line, values)}"
    line = ["bash", "-ec", watching_pipes(script, scratch / "pipes")]
    started, suspensions = time.monotonic(), SuspensionWatch()
    group = ProcessGroup(
        [wrapped(scratch, BUILD, line) if is_traced else line],
        case.workspace.variables(case.workspace.environment.shell() | own),
        case.workspace.folder,
    )
    try:
        while group.exit_codes() == [None] and time.monotonic() < started + case.limits.timeout:
            with suspensions.waiting(0.05):
                group.receive(0.05)
        (code,), seconds = group.exit_codes(), time.monotonic() - started
    finally:
        group.end()
    if code is None:
        suspensions.require_none()
    log = readable(group.log.text().encode())
    if code == 0:
        code = hidden_failure(build.line, scratch / "pipes", [0], log) or 0
    if code != 0:
        return Built(failure=_explain(code, log, case.limits.timeout), log=log)
    # In a parallel build, other processes work on while one is held.
    seconds = max(seconds - seconds_lost_in(scratch), seconds / 3)
    return Built(folder=str(folder), seconds=None if suspensions.has_seen_one else seconds)


def _explain(code: int | None, log: str, timeout: float) -> str:
    if code is None:
        return f"The build was stopped after {number(timeout)} s. Raise the `timeout`."
    cause = f" {error[:300]}\n" if (error := compilers_error(log)) else " "
    return f"The build failed with exit code {code}.{cause}{ending(log)}"
