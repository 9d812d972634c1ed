"""Making an environment once, and building the user's projects for it after each edit."""

import email
import re
import shutil
import sys
import zipfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.core.environments import OURS, Environment, Recipe
from scalesweep.core.wording import REMEDY
from scalesweep.environments.interpreters import VERSION, find_interpreter, from_conda_forge, probe
from scalesweep.environments.projects import copy_for_a_build, sources_digest, working_sources
from scalesweep.environments.requirements import NO_ISOLATION, Project, read_requirements
from scalesweep.environments.uv import InstallFailure, uv
from scalesweep.file_lock import one_at_a_time
from scalesweep.identity.git import GitError
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.digests import digest
from scalesweep.store.format import ENVIRONMENTS, write_whole

_OTHER_PYTHON = f"{REMEDY} try another Python, with `compare --python 3.12` or under `python`."
_OTHER_PACKAGES = (
    f"{REMEDY} add a package or choose its version, with `compare --with PACKAGE` or under "
    "`install`. Old versions may need an older `--python`."
)


class Environments:
    """Those of one workspace."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._known = snapshot, dict[Recipe, Environment | InstallFailure]()

    def of(self, recipe: Recipe) -> Environment | InstallFailure:
        if recipe not in self._known:
            try:
                with chdir(recipe.start):
                    self._known[recipe] = self._ready(recipe)
            except InstallFailure as error:
                message = f"The environment '{recipe.name}' could not be made: {error}"
                message += f"\n{_OTHER_PYTHON if 'Python' in str(error) else _OTHER_PACKAGES}"
                self._known[recipe] = InstallFailure(message)
            except (ConfigError, GitError) as error:
                raise ConfigError(f"environment '{recipe.name}': {error}") from None
        return self._known[recipe]

    def _ready(self, recipe: Recipe) -> Environment:
        has_packages = recipe.install is not None or recipe.conda
        if recipe.python is None and not has_packages:
            return OURS
        interpreter = probe(find_interpreter(recipe.python))
        if not has_packages and not VERSION.fullmatch(recipe.python or ""):
            return interpreter
        with one_at_a_time(ENVIRONMENTS / "lock") as lock:
            return _Maker(recipe, interpreter, self._snapshot, lock).environment()


class _Maker:
    def __init__(self, recipe: Recipe, base: Environment, snapshot: Snapshot, lock: int) -> None:
        self._name, self._failures = recipe.name, recipe.failures
        self._conda, self._build_env = recipe.conda, dict(recipe.build_env)
        self._base, self._snapshot, self._lock = base, snapshot, lock
        self._asked, self._home = read_requirements(recipe.install or ()), ENVIRONMENTS.absolute()
        # An environment holds its own path, so one that has moved is made again.
        self._interpreter = [str(self._home), base.build, base.homes[1]]
        self._key = [self._interpreter, self._asked.words, self._asked.files, *self._conda]

    def environment(self) -> Environment:
        """The projects lie apart from what they require, so that revisions can share that."""
        extras: dict[Path, set[str]] = {}
        for project in self._asked.projects:
            if wheel := self._wheel(project):
                extras.setdefault(wheel, set()).update(re.findall(r"[\w.-]+", project.extras))
        wheels = {at: f"[{','.join(sorted(own))}]" if own else "" for at, own in extras.items()}
        environment = self._dependencies(wheels)
        if not wheels:
            return environment

        def unpack(folder: Path) -> None:
            self._install(environment.python, "--no-deps", "--target", folder, *wheels)

        built = self._once("built", [environment.python, *map(str, wheels)], unpack)
        return replace(environment, built=str(built))

    def _once(self, kind: str, key: object, make: Callable[[Path], None]) -> Path:
        """Only the mark, which comes last, shows that an installation was not cut short."""
        folder = self._home / kind / digest(key)[:16]
        mark = folder.with_suffix(".complete")
        if folder in self._failures:
            raise InstallFailure(self._failures[folder])
        if not (mark.exists() and folder.is_dir()):
            write_whole(self._home / ".gitignore", "*\n")
            mark.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            try:
                make(folder)
            except InstallFailure as error:
                self._failures[folder] = str(error)
                raise
            mark.touch()
        return folder

    def _wheel(self, project: Project) -> Path | None:
        """None for one of several projects, at a revision from before it was begun."""
        workspace, options = self._snapshot.workspace, self._asked.build_options
        tree = workspace.sources_of(project.folder) or working_sources(
            project.folder, self._snapshot.input_digest, self._snapshot.stores.results
        )
        if self._asked.projects[1:] and not any(
            Path(n).is_relative_to(tree.project) for n in tree.files
        ):
            return None
        python = (self._dependencies({}) if NO_ISOLATION in options else self._base).python

        def build(folder: Path) -> None:
            at = f" at {workspace.commit[:10]}" if workspace.commit else ""
            _say(f"Building '{project.name}'{at} for the environment '{self._name}'.")
            # Always in the same place, since a compiler writes that into what it makes.
            copy = copy_for_a_build(tree, self._home / "sources")
            line = ["build", "--wheel", "--python", python, "--out-dir", str(folder), *options]
            uv(*line, copy, locks=[self._lock], variables=self._build_env)
            shutil.rmtree(self._home / "sources", ignore_errors=True)

        tools = self._key if NO_ISOLATION in options else self._interpreter
        key = [tools, options, sources_digest(tree), *self._build_env.items()]
        (wheel,) = self._once("wheels", key, build).glob("*.whl")
        return wheel

    def _dependencies(self, wheels: dict[Path, str]) -> Environment:
        """`wheels` are given with their extras."""
        required = {_required_by(wheel): extras for wheel, extras in wheels.items()}
        words = [*self._asked.words, *(f"{wheel}{extras}" for wheel, extras in wheels.items())]

        def make(folder: Path) -> None:
            _say(f"Making the environment '{self._name}' (once).")
            python = str(folder / "bin/python")
            if self._conda:
                version = self._base.version.rpartition(".")[0]
                from_conda_forge([f"python={version}", *self._conda], folder)
            else:
                self._uv("venv", "--no-project", "--python", self._base.python, folder)
            if words:
                self._install_as_before(python, words, [name for name, _ in required])

        folder = self._once("packages", [self._key, list(required.items())], make)
        return probe(str(folder / "bin/python"))

    def _install_as_before(self, python: str, words: list[str], projects: list[str]) -> None:
        """Revisions whose requirements differ get the same versions, if those suit both."""
        pins = self._home / "pins" / f"{digest([self._key, projects])[:16]}.txt"
        try:
            self._install(python, *(["--constraint", str(pins)] if pins.exists() else []), *words)
        except InstallFailure:
            if not pins.exists():
                raise
            self._install(python, *words)
        if projects:
            self._uv("pip", "uninstall", "--python", python, *projects)
            if not pins.exists():
                write_whole(pins, self._uv("pip", "list", "--format=freeze", "--python", python))

    def _install(self, python: str, *words: str | Path) -> None:
        self._uv("pip", "install", "--compile-bytecode", "--python", python, *words)

    def _uv(self, *arguments: str | Path) -> str:
        return uv(*arguments, locks=[self._lock])


def _required_by(wheel: Path) -> tuple[str, tuple[str, ...]]:
    """Its name, and its requirements."""
    (notes,) = (at for at in zipfile.Path(wheel).iterdir() if at.name.endswith(".dist-info"))
    fields = email.message_from_bytes((notes / "METADATA").read_bytes())
    return fields["Name"], tuple(sorted(fields.get_all("Requires-Dist", [])))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
