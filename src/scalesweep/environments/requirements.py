"""What an `install` list asks for: requirements, pip's options, and the user's own projects."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlparse

from scalesweep.config.errors import ConfigError
from scalesweep.store.digests import content_digest

_EDITABLE = ("-e", "--editable")
_OF_REQUIREMENTS = ("-r", "--requirement")
_OF_A_FILE = (*_OF_REQUIREMENTS, "-c", "--constraint")
_OF_A_SOURCE = (
    "-i",
    "--index",
    "--default-index",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--find-links",
)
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
    spelled_out = (each for entry in entries for each in _spelled_out(entry))
    found, words = Requirements(), iter([word for entry in spelled_out for word in _words(entry)])
    for word in words:
        if project := _project(word):
            found.projects.append(project)
        elif word not in _EDITABLE:
            group = [word, next(words, "")] if word in _WITH_A_VALUE else [word]
            found.words += group
            found.build_options += group if word in _FOR_A_BUILD_TOO else []
            if word in _OF_A_FILE:
                found.files |= {str(at): content_digest(at) for at in _lists_from(Path(group[1]))}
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
    match = _WITH_EXTRAS.fullmatch(word.partition(";")[0].strip())
    assert match is not None
    name, extras = match[1], match[2] or ""
    if named := _AT_AN_ADDRESS.fullmatch(name):
        name, extras = named[2], named[1] or extras
    folder = Path(unquote(urlparse(name).path) if name.startswith("file:") else name).expanduser()
    is_a_path = name.startswith((".", "file:")) or "/" in name
    return Project(name, folder.resolve(), extras) if is_a_path and folder.is_dir() else None


def _lines_of(file: Path) -> list[str]:
    """Without comments and hashes."""
    text = re.sub(r"\\\n|--hash[= ]\S+", " ", file.read_text("utf-8-sig", errors="replace"))
    return list(filter(None, (re.split(r"(^|\s)#", line)[0].strip() for line in text.split("\n"))))


def _lists_from(file: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """With those that it names in turn. The installer complains of one that is missing."""
    if file.is_file() and file.resolve() not in seen:
        yield file
        for first, second, *_ in ([*line.split(), ""] for line in _lines_of(file)):
            if first in _OF_A_FILE:
                yield from _lists_from(file.parent / second, seen | {file.resolve()})


def _entries_in(file: Path, seen: frozenset[Path] = frozenset()) -> Iterator[str]:
    for line in _lines_of(file) if file.is_file() and file.resolve() not in seen else ():
        first, second, *_ = [*line.split(), ""]
        if first in _OF_REQUIREMENTS:
            yield from _entries_in(file.parent / second, seen | {file.resolve()})
        else:
            yield shlex.join([first, str(file.parent / second)]) if first in _OF_A_FILE else line


def listed_in(entry: str) -> list[str]:
    """The entries of the list that it names, as in `-r requirements.txt`, or else none."""
    first, second, *_ = [*_words(entry), "", ""]
    return list(_entries_in(Path(second))) if first in _OF_REQUIREMENTS else []


def _spelled_out(entry: str) -> list[str]:
    """A folder in a list would be built only once, so such a list gives way to its entries."""
    listed = listed_in(entry)
    return listed if any(_project(w) for each in listed for w in _words(each)[:2]) else [entry]
