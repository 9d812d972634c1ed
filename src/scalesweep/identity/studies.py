"""The files and libraries that a study imports, found without running it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.config.installed import SIMULATION_LIBRARIES, require_installed
from scalesweep.core.wording import suggestion
from scalesweep.core.workspaces import HERE, Workspace
from scalesweep.identity.libraries import PLUMBING
from scalesweep.identity.sources import ImportClosure, built_in_studies
from scalesweep.store.digests import digest
from scalesweep.worker.function.loading import module_name, search_folders

# The compilers behind these libraries are released apart from them.
_COMPANIONS = {"jax": "jaxlib", "numba": "llvmlite"}


@dataclass(frozen=True)
class Source:
    digests: dict[str, str]
    """By path."""
    by_module: dict[str, str]
    libraries: list[str]

    @property
    def code(self) -> str:
        return digest(self.by_module)


def source_of(study: str, digest_of: Callable[[Path], str], workspace: Workspace = HERE) -> Source:
    environment = workspace.environment
    folders = [environment.built, *search_folders(study), *workspace.import_folders]
    found = ImportClosure(list(filter(None, folders)), environment)
    name = module_name(study)
    try:
        if study.endswith(".py"):
            if not Path(study).is_file():
                near = [str(path) for path in Path(study).parent.glob("*.py")]
                hint = suggestion(study, near) if near else f"Paths start from {Path.cwd()}."
                raise ConfigError(f"study = '{study}': no such file. {hint}")
            found.add_file("", Path(study))
        elif all(part.isidentifier() for part in name.split(".")):
            found.own_packages.add(name.partition(".")[0])
            found.add_module(name)
    except SyntaxError as error:
        place = f"{error.filename}, line {error.lineno}"
        raise ConfigError(f"study '{study}' has a syntax error ({place}): {error.msg}") from None
    # Another environment may find a module in ways that only it knows.
    if not study.endswith(".py") and name not in found.files and environment.is_ours:
        raise ConfigError(
            f"study = '{study}': no built-in study, .py file or module has this name. "
            + suggestion(study, built_in_studies())
        )
    if study in built_in_studies() and environment.is_ours:
        require_installed(f"the built-in study '{study}'", found.libraries & SIMULATION_LIBRARIES)
    companions = {_COMPANIONS[top] for top in found.libraries & _COMPANIONS.keys()}
    plumbing = PLUMBING if environment.is_ours else set()
    return Source(
        digests={str(path): digest_of(path) for path in found.files.values()},
        by_module={key: digest_of(path) for key, path in found.files.items()},
        libraries=sorted((found.libraries | companions) - plumbing),
    )
