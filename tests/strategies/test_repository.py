"""Names of revisions, and what a checkout holds."""

import shutil
import subprocess

import pytest

from projects import Repository
from scalesweep.identity.git import GitError, checked_out, repository_root
from scalesweep.identity.sources import find_module
from scalesweep.store.format import CHECKOUTS
from scalesweep.strategies.revisions.repository import checkouts, exporting
from scalesweep.strategies.revisions.repository.checkouts import Checkouts
from scalesweep.strategies.revisions.repository.names import resolve


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")
    return Repository(tmp_path / "code")


def subjects(repository, text):
    return [(r.subject, r.follows) for r in resolve(repository.folder, [text])]


def test_a_range_starts_at_its_base_and_follows_first_parents(repository):
    repository.commit("a", {})
    repository.git("tag", "--annotate", "--message", "one", "v1")
    repository.git("switch", "--quiet", "--create", "side")
    repository.commit("aside", {"side": ""})
    repository.git("switch", "--quiet", "main")
    repository.commit("b", {"main": ""})
    repository.git("merge", "--quiet", "side", "--message", "merged")
    assert subjects(repository, "v1..") == [("a", True), ("b", True), ("merged", True)]
    assert [s for s, _ in subjects(repository, "HEAD~1..working")][1:] == [
        "merged",
        "the working tree",
    ]
    assert subjects(repository, "side..main")[:3] == [("aside", True), ("a", False), ("b", True)]


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["mian"], "no commit 'mian'. Did you mean 'main'?"),
        (["--all"], "no commit '--all'"),
        (["HEAD..HEAD~1"], "Swap the two"),
        (["HEAD~1...HEAD"], "two dots"),
        (["HEAD~1..HEAD", "main"], "stands alone"),
    ],
)
def test_a_bad_name_is_explained(repository, names, words):
    for subject in "ab":
        repository.commit(subject, {})
    with pytest.raises(GitError, match=words):
        resolve(repository.folder, names)


def test_no_git_no_repository_and_a_shallow_clone(repository, tmp_path, monkeypatch):
    for subject in "abc":
        repository.commit(subject, {})
    repository.git("clone", "--quiet", "--depth=1", f"file://{repository.folder}", "../shallow")
    with pytest.raises(GitError, match="shallow clone"):
        resolve(tmp_path / "shallow", ["HEAD~2..HEAD"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(GitError, match="not in a git repository"):
        repository_root()
    assert checked_out(tmp_path) == ("", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="not installed"):
        repository_root()


def exported(repository, name, named=""):
    (revision,) = resolve(repository.folder, [name])
    folder, _ = Checkouts(repository.folder, named, repository.folder / "results").checkout(
        revision
    )
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_text() for p in files if p.name[0] != "."}


def test_a_revision_gets_what_it_lacks_but_nothing_that_would_replace_its_code(repository):
    long = "".join(f"x{line} = 1\n" for line in range(20))
    own = {"heat.py": "old", "before.py": long, "a.c": "old", "hidden": "kept"}
    repository.commit("a", own | {".gitattributes": "hidden export-ignore"})
    repository.git("mv", "before.py", "after.py")
    repository.git("rm", "--quiet", "heat.py")
    later = {"heat/__init__.py": "new", "a.c": "new", "b.c": "", "bench.c": "", "fast.so": ""}
    repository.commit("b", later)
    for name in ("data/mesh.txt", "build/CMakeCache.txt", "a.o"):
        repository.write(name, "new")
    overlaid = {"bench.c": "", "data/mesh.txt": "new"}
    assert exported(repository, "HEAD~1", "cc bench.c") == own | overlaid
    assert exported(repository, "working").keys() == {*later, *overlaid, "after.py", "hidden"}
    (repository.folder / "data/mesh.txt").unlink()
    repository.write("bench.c", "edited")
    assert exported(repository, "HEAD~1", "cc bench.c") == own | {"bench.c": "edited"}


def test_a_submodule_is_exported_at_its_own_commit(repository, tmp_path):
    (tmp_path / "library").mkdir()
    library = Repository(tmp_path / "library")
    library.commit("a", {"x.h": "old"})
    repository.git(
        "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.folder
    )
    repository.commit("a", {})
    repository.write("library/x.h", "new")
    subprocess.run(["git", "-C", "library", "add", "x.h"], check=True)
    assert exported(repository, "HEAD") == {"library/x.h": "old"}
    assert exported(repository, "working") == {"library/x.h": "new"}
    repository.git("rm", "--quiet", "--force", "library")
    repository.commit("dropped", {})
    shutil.rmtree(repository.folder / CHECKOUTS)
    assert exported(repository, "HEAD~1") == {"library/x.h": "old"}
    for lost in (".git/modules", CHECKOUTS):
        shutil.rmtree(repository.folder / lost)
    with pytest.raises(GitError, match="submodule library, which this clone lacks"):
        exported(repository, "HEAD~1")
    (repository.folder / "library").mkdir()
    assert exported(repository, "HEAD~1") == {}


def test_revisions_share_a_large_file_and_get_it_back_if_it_is_overwritten(repository, monkeypatch):
    monkeypatch.setattr(exporting, "LARGEST_COPY", 500)
    large = "x" * 501
    repository.commit("a", {"deep/data": large, "small": "a"})
    repository.commit("b", {"small": "b"})
    for is_shared in (True, False):
        assert exported(repository, "HEAD~1") == {"deep/data": large, "small": "a"}
        assert exported(repository, "HEAD") == {"deep/data": large, "small": "b"}
        one, other = (repository.folder / CHECKOUTS).glob("*/deep/data")
        assert one.samefile(other) == is_shared
        one.write_text("spoilt")


@pytest.mark.parametrize(("key", "status"), [("build", "ok"), ("before", "error")])
def test_no_revision_runs_on_what_another_has_written(repository, monkeypatch, key, status):
    monkeypatch.setattr(exporting, "LARGEST_COPY", 500)
    repository.commit("a", {"data": "x" * 501, "fill.sh": "echo 1 >data"})
    repository.commit("b", {"fill.sh": "echo 2 >data"})
    sweep = {key: "sh fill.sh", "command": "cat data", "read": {"v": r"(\d)"}}
    repository.configure({"s": sweep | {"revisions": ["HEAD~1", "HEAD"]}})
    repository.run()
    assert set(repository.summary()["status"]) == {status}
    repository.run()
    assert repository.summary()["v"].tolist() == [1, 2]


def test_a_linked_file_follows_a_folder_that_is_moved(repository, monkeypatch):
    monkeypatch.setattr(checkouts, "LARGEST_COPY", 5)
    repository.commit("a", {})
    repository.write("data.bin", "the right data")
    exported(repository, "HEAD")
    old = repository.folder
    repository.folder = old.rename(old.with_name(f"{old.name} moved"))
    old.mkdir()
    (old / "data.bin").write_text("other data")
    assert exported(repository, "HEAD") == {"data.bin": "the right data"}


def test_moved_code_and_optional_modules_are_not_overlaid(repository):
    trying = "try:\n    from fast import run\nexcept ImportError:\n    run = None\n"
    own = {"src/solver.py": trying, "include/p.hh": "old"}
    repository.commit("a", own)
    for name in own:
        (repository.folder / name).unlink()
    for name in ("solver.py", "p.hh", "fast/__init__.py", "study.py"):
        repository.write(name, "new")
    assert exported(repository, "HEAD") == own | {"study.py": "new"}


def test_a_bare_folder_is_the_revisions_own_though_snakemake_has_one_on_its_path(
    repository, monkeypatch
):
    repository.commit("a", {"bare/k.py": "K = 1"})
    (folder := repository.folder / "export/bare").mkdir(parents=True)
    (folder / "k.py").write_text("K = 2")
    monkeypatch.syspath_prepend(repository.folder)
    *_, (_, spec) = find_module("bare.k", [str(folder.parent)])
    assert spec.origin == str(folder / "k.py")
