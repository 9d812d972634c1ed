"""Files that other rules of the same workflow make."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.io import IOFile

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import validate
from scalesweep.pipeline.made_inputs import feeding_sweeps, made_inputs
from support import BIN, QUICK

STUDY = """
from pathlib import Path
from scalesweep import Trial

def prepare(data: Path):
    text = data.read_text()
    return Trial(run=text.split, metrics=lambda words: {"words": len(words)})
"""
CONFIG = QUICK | {"sweeps": {"s": {"study": "count.py", "fixed": {"data": "made/twice.txt"}}}}
AS_A_MODULE = f"""
config.update({CONFIG})
module scaling:
    snakefile: scalesweep.workflow_path()
    config: config
use rule * from scaling as scaling_*
"""
RULE = """
rule doubled:
    input: "source.txt"
    output: "made/{name}.txt"
    shell: "cat {input} {input} > {output}"
"""


@pytest.mark.parametrize("how", ["include", "module"])
@pytest.mark.system
def test_a_rule_makes_the_input_first_and_a_change_measures_again(project, how):
    project.write("count.py", STUDY)
    project.write("config/config.yaml", repr(CONFIG))
    start = AS_A_MODULE if how == "module" else "include: scalesweep.workflow_path()\n"
    project.write("Snakefile", f"import scalesweep\n{start}{RULE}")

    def words_after(source=None):
        if source:
            project.write("source.txt", source)
        project.call([BIN / "snakemake", "--cores", "1", "results/summary.csv"])
        return project.summary()["words"].tolist(), len(project.stores())

    assert words_after("a b\n") == ([4], 1)
    assert words_after("a b c\n") == ([6], 2)
    (made := project.folder / "made/twice.txt").unlink()
    project.write("count.py", STUDY.replace("len(words)", "-len(words)"))
    assert words_after() == ([-6], 3)
    if how == "module":
        made.unlink()
        project.call([BIN / "snakemake", "--cores", "1", "made/twice.txt"])
        assert made.exists()
    else:
        project.write("source.txt", "a\n")
        project.write("count.py", STUDY.replace("data: Path", "text: Path"))
        project.call([BIN / "snakemake", "--cores", "1", "results/summary.csv"], succeeds=False)
        assert project.output.count("scalesweep: sweep 's'") == 1


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"grid": {"a": ["./n/3.npy", "tuned", ["n/4.npy"]]}}, ["n/3.npy", "n/4.npy"]),
        ({"fixed": {"a": "mesh/part/0.h5", "b": "n/3.txt"}}, ["mesh"]),
        ({"depends": ["tables/*.csv"]}, ["tables/a.csv"]),
        ({"depends": ["tables", "n/*.npy"]}, ["n/1.npy", "tables/a.csv", "tables/b.bin"]),
        ({"depends": ["*.csv", "*/*/*.bin"]}, []),
        ({"depends": ["**/*.csv", "**/other.txt"]}, ["other.txt", "tables/a.csv"]),
        ({"grid": {"a": ["by_hand", "by_0.5", "by_hand.h5", "mesh"]}}, ["by_hand.h5", "mesh"]),
        ({"study": "written.py"}, ["written.py"]),
        ({"command": "./written.py --in=mesh/0.h5 > by_me.txt"}, ["mesh", "written.py"]),
        ({"command": "echo mesh", "env": {"TABLE": "tables/a.csv"}}, ["tables/a.csv"]),
    ],
)
def test_what_counts_as_made(keys, wanted, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("n/1.npy", "")
    outputs = ["n/{size}.npy", "mesh", "tables/a.csv", "tables/b.bin", "written.py", "other.txt"]
    outputs.append("by_{what}")
    rule = SimpleNamespace(snakefile=Path("Snakefile"), output=list(map(IOFile, outputs)))
    sweep = keys if "command" in keys else {"study": "k.py"} | keys
    assert made_inputs(validate({"sweeps": {"s": sweep}}).sweeps["s"], [rule]) == wanted


@pytest.mark.system
def test_a_stale_build_follows_the_inputs_that_a_rule_makes(project):
    sweep = {"build": "head -1 words > {out}/w", "command": "cat {out}/w {f}"}
    sweep["fixed"] = {"f": "made/twice.txt"}
    project.write("config/config.yaml", repr(QUICK | {"sweeps": {"s": sweep}}))
    project.write("Snakefile", f"import scalesweep\ninclude: scalesweep.workflow_path()\n{RULE}")
    project.write("source.txt", "a")
    for words in ("used\n", "used\nunused\n"):
        project.write("words", words)
        project.call([BIN / "snakemake", "--cores", "1", "results/summary.csv"])
        assert ("Building" in project.output, len(project.stores())) == (True, 1)


def test_only_a_named_dataset_feeds_a_sweep_and_never_in_a_circle():
    def read(**keys):
        reader = {"study": "k.py", "fixed": {"data": "./results/sweeps/a.zarr/seconds"}}
        config = validate({"sweeps": {"a": {"study": "k.py"} | keys, "b": reader}})
        return feeding_sweeps(config.sweeps, config.results_folder)

    assert read(depends=["**"]) == {"a": [], "b": ["a"]}
    with pytest.raises(ConfigError, match="'a', which feeds 'b', which feeds 'a'"):
        read(depends=["results/sweeps/b.zarr"])
