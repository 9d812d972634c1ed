"""Names of revisions, and what a checkout holds."""

import shutil
import subprocess

import pytest

from projects import Repository
from scalesweep.config.keys import validate
from scalesweep.environments.projects import copy_for_a_build, working_sources
from scalesweep.identity.git import GitError, checked_out, repository_root
from scalesweep.identity.sources import find_module
from scalesweep.store.digests import content_digest
from scalesweep.store.format import CHECKOUTS
from scalesweep.strategies.revisions.checkout_planning import with_paths_for_checkouts
from scalesweep.strategies.revisions.repository import checkouts, exporting
from scalesweep.strategies.revisions.repository.checkouts import Checkouts
from scalesweep.strategies.revisions.repository.names import resolve

pytestmark = pytest.mark.needs("git")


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
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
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
    repository.git("-C", CHECKOUTS / "working", "submodule", "update", "--init", "--recursive")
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


def test_a_shared_file_follows_a_folder_that_is_moved(repository, monkeypatch):
    monkeypatch.setattr(checkouts, "MOST_COPIED", 5)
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


def working_tree(repository):
    files = (p for p in repository.folder.rglob("*") if p.is_file() and not p.is_symlink())
    ours = {".scalesweep", "results", "comparison.html"}
    return {path: path.read_bytes() for path in files if ours.isdisjoint(path.parts)}


@pytest.mark.parametrize(
    "line",
    [
        "echo 1 >large.bin",
        "echo 1 >tracked-link; echo 1 >untracked-link; echo 1 >round-about",
        'cd "$(git rev-parse --show-toplevel)"; echo 1 >precious',
        "git checkout --quiet HEAD -- precious; git add --all; git tag --force v9",
    ],
)
def test_no_revision_writes_to_the_working_tree(repository, line):
    (repository.folder / "tracked-link").symlink_to(repository.folder / "precious")
    repository.commit("a", {"precious": "old", "sim.sh": f"set -e; {line}"})
    repository.write("precious", "new")
    (repository.folder / "untracked-link").symlink_to(repository.folder / "precious")
    (repository.folder / "round-about").symlink_to("../code/precious")
    (repository.folder / "large.bin").write_bytes(bytes(21_000_000))
    repository.environment = {"GIT_INDEX_FILE": str(repository.folder / ".git/index")}  # A hook's.
    repository.configure({"s": {"command": "sh sim.sh", "revisions": ["HEAD", "working"]}})
    before = working_tree(repository)
    repository.run()
    assert repository.summary()["status"].tolist() == ["ok", "ok"]
    assert working_tree(repository) == before


def test_git_in_a_checkout_names_its_revision(repository):
    for version in "12":
        repository.commit(version, {"version": version})
        repository.git("tag", "--annotate", "--message", "tagged", f"v{version}")
    sweep = {"command": "git describe --dirty", "read": {"v": r"^v(\d)$"}}
    repository.configure({"s": sweep | {"revisions": ["HEAD~1", "working"]}})
    repository.run()
    assert repository.summary()["v"].tolist() == [1, 2]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_revisions_share_one_copy_of_large_untracked_data_until_it_is_written(
    repository, monkeypatch, is_replaced
):
    monkeypatch.setattr(checkouts, "MOST_COPIED", 500)
    repository.commit("a", {})
    for text, is_shared in (("x" * 501, True), ("y" * 501, False)):
        mine = repository.write("data", text)
        assert exported(repository, "HEAD") == exported(repository, "working") == {"data": text}
        one, other = (repository.folder / CHECKOUTS).glob("*/data")
        assert one.samefile(other) == is_shared
        if is_replaced:
            one.unlink()
        one.write_text("spoilt")
        assert mine.read_text() == text


def test_copies_never_fill_the_disk(repository, monkeypatch):
    repository.commit("a", {})
    with (repository.folder / "huge.bin").open("wb") as file:
        file.truncate(shutil.disk_usage(repository.folder).free)
    with pytest.raises(GitError, match=r"largest is huge\.bin.* leave a symbolic link"):
        exported(repository, "HEAD")


def test_a_build_of_the_project_cannot_write_to_its_sources(repository, tmp_path):
    (repository.folder / "large.bin").write_bytes(bytes(21_000_000))
    (repository.folder / "link").symlink_to(repository.write("small", "mine"))
    tree = working_sources(repository.folder, content_digest, repository.folder / "results")
    before, copy = working_tree(repository), copy_for_a_build(tree, tmp_path / "copy")
    for name in ("large.bin", "link"):
        (copy / name).write_text("built")
    assert working_tree(repository) == before


@pytest.mark.parametrize(
    ("start", "given"),
    [(".", "."), (".", "./"), (".", "../code"), ("in", ".."), (".", "../alias"), (".", "in/..")],
)
def test_every_spelling_of_the_repository_means_the_checkout(repository, start, given, monkeypatch):
    (repository.folder / "in").mkdir()
    (repository.folder.parent / "alias").symlink_to(repository.folder)
    monkeypatch.chdir(start)
    sweep = validate({"sweeps": {"s": {"suite": given, "depends": given}}}).sweeps["s"]
    moved = with_paths_for_checkouts(sweep, repository.folder)
    assert [moved.suite, *moved.depends] == [{".": ".", "in": ".."}[start]] * 2


def test_a_path_that_leaves_the_repository_means_the_same_file_or_is_refused(repository):
    repository.write("../data/n", "7")
    (repository.folder / "linked").symlink_to("../data")
    repository.commit("a", {"version": "1"})
    repository.write("version", "2")
    sweep = {
        "command": "cat linked/n $DATA/n $INSIDE",
        "env": {"DATA": "../data", "INSIDE": "../code/version"},
        "read": {"v": r"(\d+)"},
    }
    repository.configure({"s": sweep | {"revisions": ["HEAD", "working"]}})
    repository.run()
    assert repository.summary()["v"].tolist() == [771, 772]
    sweep |= {"command": "cat {file}", "grid": {"file": ["../data/n"]}, "revisions": ["HEAD"]}
    repository.configure({"s": sweep})
    repository.run(succeeds=False)
    assert "'../data/n' leaves the repository" in repository.output
