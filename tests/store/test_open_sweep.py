"""A sweep as one dataset, with its outputs."""

import shutil
from unittest import mock

import numpy as np
import pytest
import xarray as xr

import scalesweep
from made_up import made_up_case, made_up_round
from projects import Project
from scalesweep import Output, Trial
from scalesweep.masking.secrets import Secrets, mask_of
from scalesweep.store import stacks
from scalesweep.store.format import StoreError
from scalesweep.store.masked_outputs import mask_outputs
from scalesweep.store.rounds import pack
from scalesweep.worker.arrays import write_arrays
from scalesweep.worker.function.checks.outputs import outputs_to_store
from support import DATA

STUDY = """
import os
import numpy as np
from scalesweep import Output, Trial

def prepare(n: int = 2, variant: str = "a"):
    if (n, variant) == (3, "b"):
        raise ValueError("no")
    field = np.arange(5 * n).reshape(n, 5) + 100 * (variant == "b")
    outputs = {
        "field": Output(field, ["x", "n"], units="K"),
        "x": Output(np.linspace(0, 1, n), ["x"], coordinate=True),
        "n": Output(list("vwxyz"), ["n"], coordinate=True),
        "peak": field.max(),
        "stamps": np.arange(n) + 2**60 + 1,
        "noted": Output(n, [], attributes={"source": "?key=" + os.environ["API_TOKEN"]}),
        "either": np.ones((2,) * (n - 1)),
    }
    return Trial(run=lambda: n, outputs=lambda _: outputs, metrics=lambda _: {"peak": -n})
"""


def field(n, variant):
    return np.arange(5 * n).reshape(n, 5) + 100 * (variant == "b")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.write("k.py", STUDY)
    project.environment = {"API_TOKEN": "tok3n9876abcdef"}
    grid = {"n": [2, 3], "variant": ["a", "b"]}
    sweeps = {"grid": {"study": "k.py", "grid": grid}, "zipped": {"study": "k.py", "zip": grid}}
    project.configure(sweeps, measure={"once": True})
    project.run()
    return (project.folder / "results").rename(project.folder / "moved")


def test_outputs_lie_beside_the_times_and_are_padded(results):
    data = scalesweep.open_sweep(results, "grid")
    assert data["seconds"].notnull().values.tolist() == [[True, True], [True, False]]
    assert data["field"].dims == ("n", "variant", "x", "output_n")
    assert data["field"].attrs["units"] == "K"
    assert data["peak"].sel(n=2, variant="b") == -2
    assert data["output_peak"].sel(n=2, variant="b") == 109
    assert data["field"].sel(n=3, variant="a", output_n="w").values.tolist() == [1, 6, 11]
    np.testing.assert_equal(data["x"].sel(variant="a").values, [[0, 1, np.nan], [0, 0.5, 1]])
    assert data["either_1d"].count() == 2 * 2
    assert data["either_2d"].count() == 4
    assert scalesweep.open_point(data["store"].values[0, 0])["peak"] == 9


@pytest.mark.parametrize("name", ["grid", "zipped"])
def test_xarray_reads_the_same_columns_from_the_sweeps_own_folder(results, name):
    written = xr.open_zarr(results / f"sweeps/{name}.zarr", chunks=None).drop_vars("store")
    opened = scalesweep.open_sweep(results, name)[list(written)]
    xr.testing.assert_equal(*(each.drop_indexes(each.xindexes) for each in (written, opened)))
    assert written["seconds"].attrs == {"units": "s"}


def test_a_secret_in_an_attribute_is_masked(results):
    source = scalesweep.open_sweep(results / "sweeps/grid.zarr")["noted"].attrs["source"]
    assert source.startswith("?key=masked_")


def test_padding_rounds_no_integer(results):
    assert scalesweep.open_sweep(results, "zipped", {"n": 2})["stamps"].values[0] == 2**60 + 1
    with pytest.raises(StoreError, match="would round"):
        scalesweep.open_sweep(results, "grid")["stamps"].load()


def test_what_is_opened_can_be_saved(results, tmp_path):
    scalesweep.open_sweep(results, "grid")[["seconds", "field"]].to_netcdf(tmp_path / "sweep.nc")
    stacks.outputs_over(xr.DataArray(str(written(tmp_path, labelled()))), []).to_netcdf(
        tmp_path / "dates.nc"
    )
    with xr.open_dataset(tmp_path / "dates.nc") as saved:
        assert saved["result"].sel(day="2020-01-02", depth=4) == 5


def test_any_selection_equals_that_of_the_whole_array(results):
    whole = np.full((2, 2, 3, 5), np.nan)
    whole[0, 0, :2], whole[0, 1, :2], whole[1, 0] = field(2, "a"), field(2, "b"), field(3, "a")
    lazy, random = scalesweep.open_sweep(results, "grid")["field"], np.random.default_rng(0)
    for _ in range(60):
        kinds = [
            [
                random.integers(-n, n),
                slice(None, None, -1),
                slice(1, n, 2),
                random.integers(n, size=3),
            ]
            for n in whole.shape
        ]
        key = tuple(each[random.integers(4)] for each in kinds)
        np.testing.assert_equal(lazy[key].values, xr.DataArray(whole)[key].values)


def test_only_what_is_selected_is_read(results):
    with mock.patch.object(
        stacks._Stored, "read", autospec=True, side_effect=stacks._Stored.read
    ) as read:
        data = scalesweep.open_sweep(results, "grid")
        assert [call.args[0].name for call in read.call_args_list] == ["n"]
        assert data["field"].sel(n=2, variant="b")[1, 2].values == 107
        assert read.call_args.args[1] == (slice(1, 2), slice(2, 3))
        assert read.call_count == 2


@pytest.mark.parametrize(("name", "where"), [("grid", {"variant": "a"}), ("zipped", {})])
def test_chosen_points_keep_their_own_shapes_and_types(results, name, where):
    data = scalesweep.open_sweep(results, name, {"n": 2} | where)
    assert data["field"].dtype == int
    assert data["field"].values.tolist() == field(2, "a").tolist()
    assert data["field"].sel(x=1.0, output_n="z") == 9


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ([], "Name a sweep .* 'grid', 'zipped'"),
        (["gird"], "no sweep 'gird'"),
        (["grid", {"m": 1}], "'m' is not swept, only 'n', 'variant'"),
        (["grid", {"n": 4}], "No point has n = 4, only 2, 3"),
    ],
)
def test_a_wrong_name_gets_the_right_ones(results, asked, said):
    with pytest.raises(StoreError, match=said):
        scalesweep.open_sweep(results, *asked)


def test_a_store_that_was_replaced_is_not_mixed_with_the_old_times(results, tmp_path):
    data = scalesweep.open_sweep(shutil.copytree(results, tmp_path / "copy"), "grid")
    shutil.copy(*data["store"].values[0])
    with pytest.raises(StoreError, match="Open it again"):
        data["field"].load()


@pytest.mark.parametrize("folder", ["format_1", "format_2", "format_2_strategies"])
def test_released_results_open_with_the_outputs_of_their_stores(folder):
    table = scalesweep.load(DATA / folder)
    for name, rows in table.groupby("sweep"):
        data = scalesweep.open_sweep(DATA / folder, name).load()
        np.testing.assert_allclose(data["seconds"].sum(), rows["seconds"].sum())
        points = [scalesweep.open_point(store) for store in rows["store"] if store]
        for output in (key for key in points[0].data_vars if not key.startswith("sample_")):
            total = sum(point[output].sum().item() for point in points if output in point)
            found = data.get(f"output_{output}", data[output])
            np.testing.assert_allclose(found.sum(), total, rtol=1e-5)


def labelled():
    coords = {
        "day": np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]"),
        "depth": ("depth", [0.5, 1.5, 4], {"units": "m", "positive": "down"}),
        "layer": ("depth", np.array(["top", "mid", "low"], object)),
        "area": (("day", "depth"), np.ones((2, 3))),
        "station": 7,
    }
    attrs = {"units": "K", "long_name": "heat", "range": np.array([0, 5])}
    return xr.DataArray(np.arange(6.0).reshape(2, 3), coords, ["day", "depth"], attrs=attrs)


def written(folder, result, outputs=None, secrets=None):
    write_arrays(
        folder / "group", outputs_to_store(Trial(lambda: 0, outputs=outputs), result, "all")
    )
    mask_outputs(folder / "group", secrets or Secrets())
    pack(folder / "group", made_up_round(made_up_case({}).point, 1.0), folder / "p.zip")
    return folder / "p.zip"


@pytest.mark.parametrize(
    ("result", "outputs", "name"),
    [
        (labelled(), None, "result"),
        ({"u": labelled()}, None, "result_u"),
        (xr.Dataset({"u": labelled()}), None, "result_u"),
        (None, lambda _: xr.Dataset({"u": labelled()}), "u"),
        (None, lambda _: {"u": Output(labelled(), ["day", "depth"])}, "u"),
    ],
)
def test_an_xarray_output_keeps_its_labels(tmp_path, result, outputs, name):
    store = written(tmp_path, result, outputs)
    stacked = stacks.outputs_over(xr.DataArray(str(store)), [])
    for found in (scalesweep.open_point(store)[name], stacked[name]):
        xr.testing.assert_equal(
            found.drop_indexes(found.xindexes), labelled().drop_indexes(["day", "depth"])
        )
        assert found.attrs == {"units": "K", "long_name": "heat", "range": [0, 5], "timing": 0}
        assert found["depth"].attrs["positive"] == "down"


def test_no_secret_stays_in_the_text_of_a_dataset(tmp_path):
    token = "t0k3n9"
    texts = {"source": ("x", ["here", f"?{token}"]), "api_key": "s3cr3t-value"}
    attrs = {
        "password": "[hunter2x]",
        "columns": ["token", "word2vec_300"],
        "pad_token": {"__type": "AddedToken", "piece": "▁Hello"},
        token: 1,
        "eos_token": "<|endoftext|>",
        "credentials": {"user": "me", "key": "inner-9z"},
        "headers": [("X-Api-Key", "paired-9z")],
        "nested": {"secret": ["a1b2c3d4"]},
    }
    given = xr.Dataset({"u": ("x", [1, 2])} | texts, attrs=attrs)
    store = written(tmp_path, given, secrets=Secrets(certain=[token]))
    found = scalesweep.open_point(store)["result_u"]
    assert found["source"].values.tolist() == ["here", f"?{mask_of(token)}"]
    assert found["api_key"] == mask_of("s3cr3t-value")
    assert all(found.attrs[key] == attrs[key] for key in ("eos_token", "columns", "pad_token"))
    hidden = (token, "hunter2x", "a1b2c3d4", "inner-9z", "paired-9z")
    assert not any(secret in str(found.attrs) for secret in hidden)


@pytest.mark.parametrize(
    ("name", "kept", "hidden"),
    [
        ("token", ["the", "internationalization", "##ization", "GPT-4o"], []),
        ("top_token", ["internationalization", "##ization"], []),
        ("token", ["none"], ["9f8e7d6c5b4a39281706"]),
        ("token", [], ["xK-qPzW", "mRt-YvB"]),
        ("password", ["none"], ["xK-qPzW"]),
    ],
)
def test_a_vocabulary_stays_and_a_word_shields_no_secret(tmp_path, name, kept, hidden):
    store = written(tmp_path, xr.DataArray(np.ones(len(kept + hidden)), {name: kept + hidden}))
    found = scalesweep.open_point(store)["result"][name].values.tolist()
    assert found == [*kept, *map(mask_of, hidden)]


def test_labels_that_clash_are_kept_apart(tmp_path):
    whole = labelled()
    given = {
        "u": whole,
        "same": -whole,
        "part": whole[:, 1:],
        "shifted": whole.assign_coords(depth=[7, 8, 9]),
        "draws": xr.DataArray([1, 2], dims="sample"),
        "station": 3,
    }
    found = scalesweep.open_point(written(tmp_path, None, lambda _: given))
    assert found["same"].dims == found["u"].dims == ("day", "depth")
    assert found["part"].sel(part_depth=4).values.tolist() == [2, 5]
    assert found["shifted"].sel(shifted_depth=7).values.tolist() == [0, 3]
    assert found["draws"].dims == ("draws_sample",)
    assert (found["station"], found["u_station"]) == (3, 7)
