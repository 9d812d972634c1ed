"""What an `install` list asks for: requirements, pip's options, and the user's own projects."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlparse

from scalesweep.config.errors import ConfigError
from scalesweep.store.digests import content_digest

_EDITABLE = ("-e", "--editable")
_OF_A_FILE = ("-r", "--requirement", "-c", "--constraint")
_OF_A_SOURCE = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_OF_A_BUILD = ("-C", "--config-settings", "--config-setting")
NO_ISOLATION = "--no-build-isolation"
_FOR_A_BUILD_TOO = (*_OF_A_SOURCE, *_OF_A_BUILD, "--no-index", NO_ISOLATION)
_WITH_A_VALUE = (*_OF_A_FILE, *_OF_A_SOURCE, *_OF_A_BUILD, "--no-binary", "--only-binary")
_WITH_EXTRAS = re.compile(r"(.*?)(\[[\w\s,.-]*\])?", re.DOTALL)
_AT_AN_ADDRESS = re.compile(r"\w[\w.-]*\s*(\[[\w\s,.-]*\])?\s*@\s*(.+)")


@dataclass(frozen=True)
class Project:
    name: str
    """As it was typed."""
    folder: Path
    extras: str


@dataclass
class Requirements:
    words: list[str] = field(default_factory=list)
    """For the installer, without the projects."""
    build_options: list[str] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The digests of the wheels and lists that the words name."""


def read_requirements(entries: tuple[str, ...]) -> Requirements:
    found, words = Requirements(), iter([word for entry in entries for word in _words(entry)])
    for word in words:
        if project := _project(word):
            found.projects.append(project)
        elif word not in _EDITABLE:
            group = [word, next(words, "")] if word in _WITH_A_VALUE else [word]
            found.words += group
            found.build_options += group if word in _FOR_A_BUILD_TOO else []
            if word in _OF_A_FILE:
                found.files |= _listed(Path(group[1]))
            elif word.endswith((".whl", ".tar.gz", ".zip")) and Path(word).is_file():
                found.files[word] = content_digest(Path(word))
    return found


def _words(entry: str) -> list[str]:
    """A requirement may hold spaces, and an option is followed by its value."""
    if not entry.strip().startswith("-"):
        return [entry.strip()] if entry.strip() else []
    try:
        return shlex.split(re.sub(r"^\s*(--[\w-]+)=", r"\1 ", entry))
    except ValueError as error:
        raise ConfigError(f"install = '{entry}': {error}.") from None


def _project(word: str) -> Project | None:
    """As for pip, a bare name is a package's, even if a folder has it too."""
    match = _WITH_EXTRAS.fullmatch(word)
    assert match is not None
    name, extras = match[1], match[2] or ""
    if named := _AT_AN_ADDRESS.fullmatch(name):
        name, extras = named[2], named[1] or extras
    folder = Path(unquote(urlparse(name).path) if name.startswith("file:") else name).expanduser()
    is_a_path = name.startswith((".", "file:")) or "/" in name
    return Project(name, folder.resolve(), extras) if is_a_path and folder.is_dir() else None


def _listed(file: Path, seen: frozenset[Path] = frozenset()) -> dict[str, str]:
    """With the lists that it names in turn. The installer complains of one that is missing."""
    if not file.is_file() or file.resolve() in seen:
        return {}
    found = {str(file): content_digest(file)}
    for line in file.read_text(errors="replace").splitlines():
        entry = line.partition(" #")[0].strip()
        first, second, *_ = [*entry.split(), "", ""]
        if first in _OF_A_FILE:
            found |= _listed(file.parent / second, seen | {file.resolve()})
        elif project := _project(second if first in _EDITABLE else entry.partition(";")[0].strip()):
            raise ConfigError(
                f"{file} names the folder '{project.name}', which would then be built only once. "
                "Move that line to `install`, where it is built for each revision and edit."
            )
    return found
