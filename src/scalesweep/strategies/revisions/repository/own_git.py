"""A git repository for each checkout, so that git run there never reaches the user's."""

import re
import shutil
from pathlib import Path

from scalesweep.identity.git import git, head_of

GIT_FOLDER = ".git"
_CONFIG = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {}\n"


def give_own_git(repository: Path, checkout: Path, commit: str) -> None:
    """It borrows the objects and has the tags, so `git describe` names the revision."""
    facts = ["--show-object-format", "--git-path", "objects", "--git-path", "shallow"]
    hashing, objects, shallow = git(repository, "rev-parse", *facts).splitlines()
    commit = commit or head_of(repository)
    tags = git(repository, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    own = checkout / GIT_FOLDER
    files = {
        "config": _CONFIG.format(hashing) + _settled_submodules(checkout),
        "objects/info/alternates": f"{repository / objects}\n",
        "packed-refs": tags,
        "HEAD": f"{commit or 'ref: refs/heads/main'}\n",
    }
    wanted = {own / name: text.encode(errors="surrogateescape") for name, text in files.items()}
    if all(path.is_file() and path.read_bytes() == text for path, text in wanted.items()):
        return
    for folder in ("objects/info", "refs"):
        (own / folder).mkdir(parents=True, exist_ok=True)
    for path, text in wanted.items():
        path.write_bytes(text)
    if (repository / shallow).exists():
        shutil.copyfile(repository / shallow, own / "shallow")
    if commit:
        git(checkout, "read-tree", "--no-recurse-submodules", commit)


def _settled_submodules(checkout: Path) -> str:
    """They are exported already, and many builds begin with `git submodule update`."""
    if not (listing := checkout / ".gitmodules").is_file():
        return ""
    headings = re.findall(r"\[submodule .*\]", listing.read_text(errors="surrogateescape"))
    return "".join(f"{heading}\nupdate = none\n" for heading in headings)
