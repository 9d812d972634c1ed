import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from scalesweep.config.errors import ConfigError
from scalesweep.config.loading import load_config
from scalesweep.config.schema import schema
from scalesweep.engine.planning.answers import Shape
from scalesweep.engine.planning.expansion import count_points, rows_wanted
from scalesweep.engine.planning.pending import find_pending
from scalesweep.engine.planning.plan import make_plan
from scalesweep.identity.ids import point_id
from scalesweep.identity.sources import built_in_studies, source_digest
from scalesweep.identity.studies import source_of
from support import DOT, ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dot.py").write_text(DOT)


def plan(text):
    Path("c.yaml").write_bytes(text.encode())
    return make_plan(
        load_config([Path("c.yaml")], {"calibrate": False}, ROOT / "config/config.yaml"), cores=2
    )


def ids(planned):
    return [[point.id for point in sweep.points] for sweep in planned.manifest.sweeps]


def test_spellings_of_one_point_share_its_id():
    spellings = [
        "fixed: {size: 1000, layout: 2x4, spacing: 0.001, variant: halo, threads: 2}",
        "fixed: {size: 1_000, layout: 2X4, spacing: 1e-3, variant: HALO}",
        "fixed: {size: 1000.0, layout: 2×4, spacing: 1E-3, variant: Halo, threads: ALL}",
        "fixed: {size: [1e3, 01000], layout: [2, 4], spacing: .001, variant: halo, order: 1.0}",
        "grid: {size: 1000x1000, layout: [2 x 4, 2x4], spacing: [1e-3, 0.001], variant: halo}",
        "zip: {variant: [halo], spacing: 1e-3, layout: [[2, 4]], size: [1000], dtype: Float64}",
    ]
    text = "\ufeffsweeps:\r\n" + "".join(
        f"  s{n}: {{study: Stencil, {s}}}\r\n" for n, s in enumerate(spellings)
    )
    planned = plan(text)
    assert ids(planned) == [ids(planned)[0]] * len(spellings)
    assert len(find_pending(planned).due) == 1
    assert planned.manifest.sweeps[3].points[0].parameters["size"] == 1000


def test_grid_zip_and_exclude():
    (sweep,) = plan("""
sweeps:
  s:
    study: dot.py
    grid: {scale: [1, 2]}
    zip: {size: [10, 20], threads: [1, 4]}
    exclude: [{scale: 2.0, size: 1e1}]
""").manifest.sweeps
    assert [tuple(p.parameters.values()) for p in sweep.points] == [
        (10, 1.0, 1),
        (20, 1.0, 4),
        (20, 2.0, 4),
    ]
    assert [bool(point.unmeasured) for point in sweep.points] == [False, True, True]


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ("study: stencl", ["'stencl'", "Did you mean 'stencil'"]),
        ("study: dott.py", ["dott.py", "Did you mean 'dot.py'"]),
        ("study: dot.py, gird: {size: [1]}", ["'gird'", "Did you mean 'grid'"]),
        ("study: dot.py, grid: {sise: [7]}", ["sise = '7'", "Did you mean 'size'"]),
        ("study: dot.py, fixed: {size: 1.5}", ["size = '1.5'", "whole number"]),
        ("study: dot.py, fixed: {scale: .nan}", ["scale", "finite"]),
        ("study: dot.py, fixed: {threads: 0}", ["threads = '0'"]),
        ("study: dot.py, zip: {size: [1, 2], scale: [1]}", ["'size' has 2", "'scale' has 1"]),
        ("study: dot.py, exclude: [{colour: red}]", ["exclude", "no parameter 'colour'"]),
        ("study: dot.py, exclude: [{size: 10}]", ["removes every point"]),
        ("study: dot.py, grid: {size: [1, 2]}, exclude: [{}]", ["exclude", "no parameter"]),
        ("study: dot.py, grid: {size: []}", ["'size'", "no points"]),
        ("study: dot.py, fixed: {size: 1}, grid: {size: [2]}", ["'size' is given twice"]),
        ("study: dot.py, measure: {rounds: many}", ["measure.rounds = 'many'"]),
        ("study: dot.py, measure: {rounds: 1e6}", ["measure.rounds", "1 to 10,000"]),
        (
            f"study: dot.py, measure: {{rounds: 1e4}}, grid: {{size: {list(range(51))}}}",
            ["510,000 rounds"],
        ),
        ("study: dot.py, settings: scal", ["'settings' names 'scal'", "Did you mean 'scale'"]),
        ("study: dot.py, size: threads", ["cannot also be the size"]),
        ("study: dot.py, depends: [lib.so]", ["lib.so", "no such file"]),
        ("", ["'study' is missing"]),
        ("study: stencil, fixed: {variant: tunned}", ["'tunned'", "Did you mean 'tuned'"]),
        ("study: stencil, fixed: {layout: 0x4}", ["layout = '0x4'"]),
        ("study: stencil, fixed: {layout: 3x1, processes: 2}", ["processes = 2", "3x1"]),
        ("study: stencil, fixed: {field: none.npy}", ["none.npy", "no such file"]),
        ("study: particle_mesh, fixed: {mesh: 30, layout: 2x4}", ["mesh = 30x30x30", "28 or 32"]),
        ("study: particle_mesh, fixed: {mesh: [16, 16, 32], box: 64}", ["cubes", "128"]),
        ("study: nbody, fixed: {initial: plumer}", ["Did you mean 'plummer'"]),
    ],
)
def test_a_mistake_is_named(sweep, words):
    with pytest.raises(ConfigError) as caught:
        plan(f"sweeps: {{mine: {{{sweep}}}}}")
    for word in ["sweep 'mine'", *words]:
        assert word in str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "sweeps:\n  a: {study: dot.py}\n  a: {study: dot.py}",
            "duplicate key 'a' on lines 2 and 3",
        ),
        ("sweeps: {}", "'sweeps' is empty"),
        ("sweeps:\n  a:\n", "sweep 'a' is empty"),
        ("sweep: {a: {study: dot.py}}", "Did you mean 'sweeps'"),
    ],
)
def test_a_malformed_config_is_named(text, words):
    with pytest.raises(ConfigError, match=words):
        plan(text)


def test_a_huge_grid_is_refused_before_the_study_is_looked_at():
    axes = ", ".join(f"{name}: {list(range(100))}" for name in "abcdef")
    with pytest.raises(ConfigError, match=r"1,000,000,000,000 points.*max_points"):
        plan(f"sweeps: {{s: {{study: missing.py, grid: {{{axes}}}}}}}")
    with pytest.raises(ConfigError, match="limit is 2"):
        plan("max_points: 2\nsweeps: {s: {study: dot.py, grid: {size: [1, 2, 3]}}}")


def test_what_an_id_covers():
    Path("lib.so").write_text("1")
    same = [
        "",
        "tolerance: 1",
        "measure: {timeout: 5, rounds: 2, memory_gb: 1}",
        "allow_inaccurate: true",
    ]
    other = [
        "outputs: none",
        "env: {A: 1}",
        "depends: lib.so",
        "measure: {seconds: 2}",
        "measure: {placement: spread}",
    ]
    text = "sweeps:\n" + "".join(
        f"  s{n}: {{study: dot.py, {s}}}\n" for n, s in enumerate(same + other)
    )
    found = [point for (point,) in ids(plan(text))]
    assert len(set(found[: len(same)])) == 1
    assert len(set(found)) == 1 + len(other)
    assert ids(plan("machine: other\n" + text))[0] != found[:1]


def test_two_depends_files_that_swap_contents_change_the_id():
    found = []
    for first, second in ("12", "21"):
        Path("a").write_text(first)
        Path("b").write_text(second)
        found.append(ids(plan("sweeps: {s: {study: dot.py, depends: [a, b]}}")))
    assert found[0] != found[1]


def test_twin_files_in_two_folders_are_two_points():
    for folder in ("v1", "v2"):
        Path(folder).mkdir()
        Path(folder, "k.py").write_text(DOT)
    one, other = ids(plan("sweeps: {a: {study: v1/k.py}, b: {study: v2/k.py}}"))
    assert one != other


def test_a_librarys_version_changes_the_id(monkeypatch):
    before = ids(plan("sweeps: {s: {study: dot.py}}"))
    monkeypatch.setattr("scalesweep.identity.ids.release_of", lambda *_: "0.0")
    assert ids(plan("sweeps: {s: {study: dot.py}}")) != before


def test_the_reports_facts_change_no_id_but_are_read():
    before = ids(plan("sweeps: {s: {study: dot.py}}"))
    facts = "import scalesweep\nU = {}\nSTUDY = scalesweep.Study(settings=['scale'], units=U)"
    Path("dot.py").write_text(DOT + facts)
    after = plan("sweeps: {s: {study: dot.py, size: size}}")
    assert ids(after) == before
    assert "scale" in after.manifest.sweeps[0].study.settings


def test_a_point_in_two_sweeps_gets_the_larger_memory_limit():
    sweeps = ", ".join(f"s{n}: {{study: dot.py, measure: {{memory_gb: {n}}}}}" for n in (1, 3, 2))
    contests = plan(f"sweeps: {{{sweeps}}}").contests
    assert [contest.cases[0].limits.memory_gb for contest in contests[::2]] == [3, 3, 3]


def test_an_input_counts_by_content_not_by_name():
    for name, value in (("a", 1), ("b", 1), ("c", 2)):
        np.save(name, np.full((4, 6), value))
    planned = plan("sweeps: {s: {study: stencil, grid: {field: [a.npy, b.npy, c.npy]}}}")
    assert [
        (p.parameters["field"], p.parameters["size"]) for p in planned.manifest.sweeps[0].points
    ] == [("a.npy", [4, 6]), ("c.npy", [4, 6])]


def test_parameters_without_a_type_keep_the_one_that_they_were_given():
    Path("loose.py").write_text("def prepare(weights=(1.0, 2), count=None, name=None): ...")
    (point,) = (
        plan("sweeps: {s: {study: loose.py, fixed: {count: 1e3, name: no}}}")
        .manifest.sweeps[0]
        .points
    )
    assert repr(list(point.parameters.values())) == "[[1.0, 2], 1000, 'no', 2]"


def test_a_package_module_follows_relative_imports():
    Path("mine").mkdir()
    Path("mine/__init__.py").touch()
    Path("mine/helper.py").write_text("FACTOR = 1")
    Path("mine/study.py").write_text("from .helper import FACTOR\n" + DOT)
    before = ids(plan("sweeps: {s: {study: mine.study}}"))
    Path("mine/helper.py").write_text("FACTOR = 2")
    assert ids(plan("sweeps: {s: {study: mine.study}}")) != before


def test_names_that_a_package_imports_lazily_count():
    Path("halos.py").write_text("from scalesweep.devices import exchange_halo\n" + DOT)
    source = source_of("halos.py", source_digest)
    assert any(name.endswith("devices/halo.py") for name in source.digests)
    assert source.libraries == ["jax", "jaxlib", "numpy"]


@pytest.mark.parametrize("study", built_in_studies())
def test_a_built_in_study_depends_on_its_own_kernels_and_on_no_report(study):
    files = [Path(name) for name in source_of(study, source_digest).digests]
    kernels = {path.parent.name for path in files if path.parent.parent.name == "kernels"}
    assert kernels == {study} - {"collectives"}
    assert not [
        path
        for path in files
        if "report" in path.stem or path.parent.name in ("report", "findings", "tables")
    ]
    assert any(path.suffix == ".cl" for path in files) == (study == "gpe")


@pytest.mark.system
@pytest.mark.parametrize("config", ["config.yaml", "full.yaml", "examples/field.yaml"])
def test_shipped_configs_plan(config):
    Path("config").symlink_to(ROOT / "config")
    assert plan((ROOT / "config" / config).read_text()).contests


def test_the_committed_schema_is_current():
    assert json.loads((ROOT / "workflow/schemas/config.schema.json").read_text()) == schema()


axis = st.lists(st.integers(0, 5), min_size=1, max_size=4, unique=True)


@given(st.dictionaries(st.sampled_from("abc"), axis), axis, st.integers(0, 5))
def test_expansion_is_the_product_less_the_excluded(grid, zipped, banned):
    pair = {"y": zipped, "z": [-value for value in zipped]}
    assume(zipped != [banned])
    wanted = rows_wanted(Shape(grid=grid, zip=pair, exclude=[{"y": banned}]), None)
    found = [tuple((pair | grid)[name][row] for name, row in rows.items()) for rows in wanted]
    assert found == [
        (y, -y, *rest) for y in zipped if y != banned for rest in itertools.product(*grid.values())
    ]
    assert count_points({}, grid, pair) == len(zipped) * math.prod(map(len, grid.values()))


parameters = st.dictionaries(st.text(max_size=3), st.integers() | st.text(max_size=3), max_size=4)


@given(parameters, parameters)
def test_ids_ignore_order_and_tell_points_apart(one, other):
    assert point_id("s", one, "") == point_id("s", dict(reversed(one.items())), "")
    assert (point_id("s", one, "") == point_id("s", other, "")) == (one == other)


def test_a_size_that_only_one_setting_runs_leaves_the_narrowest_interval_to_the_next():
    grid = "grid: {size: [9, 5, 1], scale: [1, 2]}, settings: [scale]"
    grid += ", exclude: [{size: 9, scale: 2}]"
    contests = plan(f"calibrate: false\nsweeps: {{s: {{study: dot.py, {grid}}}}}").contests
    assert [contest.title for contest in contests if contest.is_a_smaller_size] == ["s size=1"]


def test_only_the_largest_size_is_worth_the_narrowest_interval():
    grid = "grid: {size: [9, 1], scale: [1, 2]}, settings: [scale]"
    contests = plan(f"calibrate: false\nsweeps: {{s: {{study: dot.py, {grid}}}}}").contests
    assert {c.title: c.is_a_smaller_size for c in contests} == {"s size=9": False, "s size=1": True}
