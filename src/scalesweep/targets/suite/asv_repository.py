"""The repository that asv's `repo` names, which need not be the one that holds the suite."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from scalesweep.config.errors import ConfigError
from scalesweep.environments.declared import Declared, name_of
from scalesweep.identity.git import GitError, git, git_list, repository_root
from scalesweep.masking.secrets import hosts_alone
from scalesweep.store.digests import digest
from scalesweep.store.format import WORK, write_whole
from scalesweep.targets.suite.asv_config import AsvConfig


def repository_of(conf: AsvConfig) -> tuple[Path, bool]:
    """Its root, and whether it is another than that of the working directory."""
    own = None
    with suppress(GitError):
        own = repository_root()
    try:
        if conf.address:
            return (own, False) if own and _is_a_clone(own, conf) else (_clone(conf), True)
        root = repository_root(conf.repository)
    except GitError as error:
        raise ConfigError(f"asv's `repo` cannot be read: {hosts_alone(str(error))}") from None
    return root, root != own


def _last_name(address: str) -> str:
    return name_of(address.rstrip("/").rpartition("/")[2].removesuffix(".git"))


def _is_a_clone(root: Path, conf: AsvConfig) -> bool:
    """Many projects give their own address, and a fork or a mirror has another."""
    names = {name_of(conf.project), _last_name(conf.address)}
    remotes = [git(root, "remote", "get-url", name).strip() for name in git(root, "remote").split()]
    if not conf.project or _last_name(conf.address) in map(_last_name, remotes):
        return True
    sources = (Path(name) for name in git_list(root, "ls-files", "*.py"))
    packages = {name_of(part) for file in sources for part in file.with_suffix("").parts[:2]}
    packages -= {name_of(part.stem) for part in Path(conf.suite).glob("*")}
    return not names.isdisjoint({Declared(root / conf.subfolder).name, *packages})


def _clone(conf: AsvConfig) -> Path:
    """Its working tree is the tip of asv's first branch, as far as that can be fetched now."""
    home = (WORK / "repositories").absolute()
    folder = home / f"{_last_name(conf.address)}-{digest([conf.address, conf.branch])[:6]}"
    if folder.exists():
        try:
            git(folder, "pull", "--ff-only", "--tags", "--recurse-submodules")
        except GitError as error:
            print(f"The clone stays as it is, since {hosts_alone(str(error))}", file=sys.stderr)
        return folder
    print(f"Cloning {hosts_alone(conf.address)}, which asv's `repo` names (once).", file=sys.stderr)
    write_whole(home / ".gitignore", "*\n")
    shutil.rmtree(draft := home / "unfinished", ignore_errors=True)
    branch = [f"--branch={conf.branch}"] if conf.branch else []
    git(home, "clone", "--recurse-submodules", *branch, "--", conf.address, draft.name)
    return draft.rename(folder)
