"""Copying the user's files to where another revision's code may write to them."""

import os
import shutil
import subprocess
from pathlib import Path

from scalesweep.core.wording import byte_count
from scalesweep.identity.git import GitError

_WORTH_CLONING = 20e6
"""In bytes. From here on a copy is worth the process that clones it."""


def require_space(folder: Path, sizes: dict[str, int]) -> None:
    """Refuses to fill more than half of the free disk with copies of these files."""
    if (total := sum(sizes.values())) > shutil.disk_usage(folder).free / 2:
        raise GitError(
            f"a copy of the working tree's files would take {byte_count(total)}, which is more "
            f"than half of the free disk. The largest is {max(sizes, key=sizes.__getitem__)}. Move "
            "large data out of the repository and leave a symbolic link, or delete old checkouts "
            "with `scalesweep prune --delete`."
        )


def copy_file(source: Path, target: Path) -> None:
    """The copy gets the present time. On a file system that can clone, it takes no space."""
    if source.lstat().st_size <= _WORTH_CLONING:
        shutil.copy(source, target, follow_symlinks=False)
        return
    done = subprocess.run(["cp", "--reflink=auto", "--", source, target], capture_output=True)
    if done.returncode:
        target.unlink(missing_ok=True)
        raise GitError(done.stderr.decode(errors="replace").strip())


def keep_link_inside(name: str, original: Path, copy: Path) -> None:
    """Points a link in the copy of a tree at the copy of its file, or at the same one outside.

    `name` is from the top of either tree. An absolute link would lead back into the original, and
    a relative one that leaves the tree would lead nowhere.
    """
    if not (link := copy / name).is_symlink():
        return
    from_the_top = Path(os.path.normpath(Path(name).parent / link.readlink()))
    if not from_the_top.is_absolute() and from_the_top.parts[:1] != ("..",):
        return
    meant = Path(os.path.normpath(original / from_the_top))
    inside = next(
        (at for at in (meant, Path(os.path.realpath(meant))) if at.is_relative_to(original)), None
    )
    link.unlink()
    link.symlink_to(os.path.relpath(inside, (original / name).parent) if inside else meant)
