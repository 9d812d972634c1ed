"""A folder for each revision: the files of its commit, and those that it lacks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scalesweep.identity.working import WorkingTree, file_digest, survey
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.format import CHECKOUTS, WORK, write_whole
from scalesweep.store.locking import one_at_a_time
from scalesweep.store.names import stored_as
from scalesweep.strategies.revisions.repository.commits import WORKING, Revision
from scalesweep.strategies.revisions.repository.exporting import (
    LARGEST_COPY,
    is_untouched,
    write_commit,
)
from scalesweep.strategies.revisions.repository.overlay import (
    is_code,
    optional_imports,
    overlaid_files,
)

MOST_COPIED = 200e6
"""In bytes, of all untracked files. Beyond that, or `LARGEST_COPY`, a link stands for a file."""


@dataclass(frozen=True)
class Contents:
    """What was put into a checkout, by path from its root. A build may have added more."""

    own: dict[str, str] = field(default_factory=dict)
    """The digests of a commit's files."""
    optional: list[str] = field(default_factory=list)
    """The modules that its code tries to import."""
    overlaid: dict[str, list[int]] = field(default_factory=dict)
    """The stamps of the working tree's files, as they were taken over."""
    overlaid_digests: dict[str, str] = field(default_factory=dict)
    """Of those of them that were copied."""
    shared: list[str] = field(default_factory=list)
    """Those of its own files of which all revisions have one copy."""


stored_as(
    Contents, "own optional", added="shared", overlaid="lent", overlaid_digests="lent_digests"
)


def read_contents(checkout: Path) -> Contents | None:
    with suppress(OSError, ValueError):
        contents = from_json(Contents, checkout.with_suffix(".json").read_bytes())
        return contents if checkout.is_dir() else None
    return None


def overwritten_shares(checkout: Path, contents: Contents) -> list[str]:
    return [name for name in contents.shared if not is_untouched(checkout / name)]


def clean_for_build(checkout: Path, key: str) -> None:
    """`make` misses a change of flags, and the user's own `make clean` cannot reach a checkout."""
    note, contents = checkout.with_suffix(".built"), read_contents(checkout)
    if contents and contents.shared:  # A build may write to any file.
        for path in (checkout / name for name in contents.shared):
            shutil.copy(path, draft := checkout.with_suffix(".copy"))
            draft.replace(path)
        write_whole(checkout.with_suffix(".json"), to_json(replace(contents, shared=[])))
    if contents and not (note.exists() and note.read_text() == key):
        _remove_what_was_made(checkout, contents)
        write_whole(note, key)


def _remove_what_was_made(checkout: Path, contents: Contents) -> None:
    for name in set(_files_below(checkout)).difference(contents.own, contents.overlaid):
        if WORK.name not in Path(name).parts:
            (checkout / name).unlink()


class Checkouts:
    def __init__(self, root: Path, named: str, results: Path) -> None:
        """`named` is the config's text that may name a source which a revision lacks."""
        self.root, self.named, self.results = root, named, results.absolute()
        self._folder = CHECKOUTS.absolute()

    @cached_property
    def working(self) -> WorkingTree:
        return survey(self.root, self.results)

    def checkout(self, revision: Revision) -> tuple[Path, Contents]:
        folder = self._folder / (revision.commit[:16] or WORKING)
        with one_at_a_time(self._folder / "lock"):
            write_whole(self._folder / ".gitignore", "*\n")
            before = read_contents(folder)
            if before and overwritten_shares(folder, before):
                before = None
            contents = self._overlay(revision, folder, before or self._check_out(revision, folder))
            if contents != before:
                write_whole(folder.with_suffix(".json"), to_json(contents))
        return folder, contents

    def _check_out(self, revision: Revision, folder: Path) -> Contents:
        folder.with_suffix(".json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        pool = self._folder / "large"
        shared = write_commit(self.root, revision.commit, folder, pool) if revision.commit else []
        own = {name: file_digest(folder / name) for name in _files_below(folder)}
        names = [str(path.relative_to(folder)) for path in shared]
        return Contents(own, optional_imports(folder, own), shared=names)

    def _overlay(self, revision: Revision, folder: Path, before: Contents) -> Contents:
        names = overlaid_files(
            self.root, revision, before.own.keys(), before.optional, self.working, self.named
        )
        stamps = {name: _stamp(self.root / name) for name in names}
        kept = {
            name
            for name, stamp in before.overlaid.items()
            if stamps.get(name) == stamp
            and os.path.lexists(folder / name)
            and (name in before.overlaid_digests or _leads_to(folder / name, self.root / name))
        }
        for name in before.overlaid.keys() - kept:
            (folder / name).unlink(missing_ok=True)
        digests = {name: text for name, text in before.overlaid_digests.items() if name in kept}
        linked = self._too_large(stamps)
        for name in stamps.keys() - kept:
            _take_over(self.root / name, folder / name, as_link=name in linked)
            if name not in linked:
                digests[name] = file_digest(folder / name)
        contents = replace(before, overlaid=stamps, overlaid_digests=digests)
        changed, tracked = (
            (stamps.keys() | before.overlaid.keys()) - kept,
            set(self.working.tracked),
        )
        if any(name in tracked or is_code(name) for name in changed):
            _remove_what_was_made(folder, contents)
        return contents

    def _too_large(self, stamps: dict[str, list[int]]) -> set[str]:
        """With the Python environments, which are folders."""
        linked, total = set(), 0
        for name in sorted(stamps.keys() & self.working.untracked, key=lambda n: stamps[n][0]):
            path, size = self.root / name, stamps[name][0]
            total += size
            is_whole = not path.is_symlink() and (path.is_dir() or not os.access(path, os.R_OK))
            if is_whole or size > LARGEST_COPY or total > MOST_COPIED:
                linked.add(name)
        return linked


def _leads_to(link: Path, source: Path) -> bool:
    """It does not once the repository has moved."""
    return link.is_symlink() and link.readlink() == source


def _stamp(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _files_below(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in files + folders):
            if path.is_symlink() or path.is_file():
                yield str(path.relative_to(folder))


def _take_over(source: Path, target: Path, as_link: bool) -> None:
    """A copy gets the present time, so that `make` sees it as new."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    if as_link:
        target.symlink_to(source)
    else:
        shutil.copy(source, target, follow_symlinks=False)
