"""A folder for each revision: the files of its commit, and those that it lacks."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scalesweep.core.terms import WORKING, Revision
from scalesweep.core.wording import byte_count
from scalesweep.file_lock import one_at_a_time
from scalesweep.identity.copying import copy_file, keep_link_inside, require_space
from scalesweep.identity.places import is_below
from scalesweep.identity.working import WorkingTree, file_digest, survey
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import CHECKOUTS, WORK, write_whole
from scalesweep.store.names import stored_as
from scalesweep.strategies.revisions.repository.exporting import (
    is_untouched,
    share_working_file,
    write_commit,
)
from scalesweep.strategies.revisions.repository.overlay import (
    is_code,
    optional_imports,
    overlaid_files,
)
from scalesweep.strategies.revisions.repository.own_git import GIT_FOLDER, give_own_git

MOST_COPIED = 1e9
"""In bytes, of a checkout's untracked files. Of any larger ones, all revisions share one copy."""
_POOL = "large"
REPLACED = f"{GIT_FOLDER}/replaced"
"""Within a checkout. It holds those of the commit's files that have made way for the suite."""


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
    """The files of which all revisions have one copy."""
    replaced: dict[str, str] = field(default_factory=dict)
    """The digests of the commit's files that lie in `REPLACED`."""


stored_as(
    Contents,
    "own optional",
    added="shared replaced",
    overlaid="lent",
    overlaid_digests="lent_digests",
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
    if contents and (tracked := contents.own.keys() & contents.shared):  # It may write to any.
        for path in (checkout / name for name in tracked):
            copy_file(path, draft := checkout.with_suffix(".copy"))
            draft.replace(path)
        shared = [name for name in contents.shared if name not in tracked]
        write_whole(checkout.with_suffix(".json"), to_json(replace(contents, shared=shared)))
    if contents and not (note.exists() and note.read_text() == key):
        _remove_what_was_made(checkout, contents)
        write_whole(note, key)


def _remove_what_was_made(checkout: Path, contents: Contents) -> None:
    for name in set(_files_below(checkout)).difference(contents.own, contents.overlaid):
        if WORK.name not in Path(name).parts:
            (checkout / name).unlink()


class Checkouts:
    def __init__(self, root: Path, named: str, results: Path, suite: Sequence[str] = ()) -> None:
        """`named` is the config's text that may name a source which a revision lacks.

        `suite` lists the files and folders, from the root, that all take from the working tree.
        """
        self.root, self.named, self.results = root, named, results.absolute()
        self._folder, self._suite = CHECKOUTS.absolute(), suite

    def _is_the_suites(self, name: str) -> bool:
        return any(is_below(name, path) for path in self._suite)

    @cached_property
    def working(self) -> WorkingTree:
        return survey(self.root, self.results, re.findall(r"[\w.+@/-]+", self.named))

    def checkout(self, revision: Revision) -> tuple[Path, Contents]:
        ending = f"-{digest(self._suite)[:8]}" if self._suite else ""
        folder = self._folder / (revision.commit[:16] + ending if revision.commit else WORKING)
        with one_at_a_time(self._folder / "lock"):
            write_whole(self._folder / ".gitignore", "*\n")
            before = read_contents(folder) if (folder / GIT_FOLDER).is_dir() else None
            if before and (overwritten := overwritten_shares(folder, before)):
                for name in before.overlaid.keys() & overwritten:
                    write_whole(self._pool_of(name) / "written", "")
                before = None
            contents = self._overlay(revision, folder, before or self._check_out(revision, folder))
            give_own_git(self.root, folder, revision.commit)
            if contents != before:
                write_whole(folder.with_suffix(".json"), to_json(contents))
        return folder, contents

    def _check_out(self, revision: Revision, folder: Path) -> Contents:
        folder.with_suffix(".json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        pool = self._folder / _POOL
        shared = write_commit(self.root, revision.commit, folder, pool) if revision.commit else []
        own = {name: file_digest(folder / name) for name in _files_below(folder)}
        for name in own:
            keep_link_inside(name, self.root, folder)
        replaced = {name: own.pop(name) for name in list(own) if self._is_the_suites(name)}
        for name in replaced:
            os.renames(folder / name, folder / REPLACED / name)
        names = [name for path in shared if (name := str(path.relative_to(folder))) in own]
        return Contents(own, optional_imports(folder, own), shared=names, replaced=replaced)

    def _overlay(self, revision: Revision, folder: Path, before: Contents) -> Contents:
        names = overlaid_files(
            self.root, revision, before.own.keys(), before.optional, self.working, self.named
        )
        names += filter(self._is_the_suites, [*self.working.tracked, *self.working.untracked])
        stamps = {name: _stamp(self.root / name) for name in names}
        kept = {
            name
            for name, stamp in before.overlaid.items()
            if stamps.get(name) == stamp
            and os.path.lexists(folder / name)
            and (
                name in before.overlaid_digests
                or name in before.shared
                or _is_linked_environment(folder / name, self.root / name)
            )
        }
        for name in before.overlaid.keys() - kept:
            (folder / name).unlink(missing_ok=True)
        digests, shared = self._take_over(folder, stamps, stamps.keys() - kept)
        digests |= {name: text for name, text in before.overlaid_digests.items() if name in kept}
        shared += [name for name in before.shared if name in kept or name in before.own]
        contents = replace(before, overlaid=stamps, overlaid_digests=digests, shared=sorted(shared))
        changed, tracked = (
            (stamps.keys() | before.overlaid.keys()) - kept,
            set(self.working.tracked),
        )
        if any(name in tracked or is_code(name) for name in changed):
            _remove_what_was_made(folder, contents)
        return contents

    def _take_over(
        self, folder: Path, stamps: dict[str, list[int]], due: set[str]
    ) -> tuple[dict[str, str], list[str]]:
        """Returns the digests of the files that it copies, and the names of those it shares."""
        digests, shared = {}, []
        pooled = {name: self._pooled(name, stamps[name]) for name in self._too_large(stamps) & due}
        in_the_pool = {name for name, copy in pooled.items() if copy and copy.exists()}
        sizes = {name: stamps[name][0] for name in due - in_the_pool}
        require_space(folder, sizes)
        if total := sum(sizes[name] for name in pooled.keys() - in_the_pool):
            print(f"Copying {byte_count(total)} of untracked files (once).", file=sys.stderr)
        for name in due:
            source, target = self.root / name, _cleared(folder / name)
            if _is_an_environment(source):
                target.symlink_to(source)
            elif copy := pooled.get(name):
                share_working_file(source, target, copy)
                shared.append(name)
            elif source.is_symlink() or os.access(source, os.R_OK):
                copy_file(source, target)
                digests[name] = file_digest(target)
                keep_link_inside(name, self.root, folder)
        return digests, shared

    def _too_large(self, stamps: dict[str, list[int]]) -> set[str]:
        """The untracked files that a checkout gets no copy of its own of."""
        names, total = set(), 0
        for name in sorted(stamps.keys() & self.working.untracked, key=lambda n: stamps[n][0]):
            total += stamps[name][0]
            is_plain = (path := self.root / name).is_file() and not path.is_symlink()
            if total > MOST_COPIED and is_plain and os.access(path, os.R_OK):
                names.add(name)
        return names

    def _pooled(self, name: str, stamp: list[int]) -> Path | None:
        """The place of the copy that all revisions share. None once a run has written to one."""
        pool = self._pool_of(name)
        return pool / digest(stamp) if all(map(is_untouched, pool.glob("*"))) else None

    def _pool_of(self, name: str) -> Path:
        return self._folder / _POOL / digest(name)


def _is_an_environment(path: Path) -> bool:
    """Of the working tree's paths, only a Python environment is a folder. It holds its own path."""
    return path.is_dir() and not path.is_symlink()


def _is_linked_environment(link: Path, source: Path) -> bool:
    """It is no longer once the repository has moved."""
    return _is_an_environment(source) and link.is_symlink() and link.readlink() == source


def _stamp(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _files_below(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        if parent == str(folder) and GIT_FOLDER in folders:
            folders.remove(GIT_FOLDER)
        for path in (Path(parent, name) for name in files + folders):
            if path.is_symlink() or path.is_file():
                yield str(path.relative_to(folder))


def _cleared(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    return target
