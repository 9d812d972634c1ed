import json
import shutil
import warnings
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import scalesweep
from scalesweep.analysis.matching import compare
from scalesweep.analysis.table import read_tables
from scalesweep.present.changes import verdict_on
from scalesweep.store.checkpoints import read_checkpoint
from scalesweep.store.codec import from_json, to_json
from scalesweep.store.digests import digest
from scalesweep.store.format import DamagedStore, StoreError
from scalesweep.store.manifest import manifest_text, read_manifest
from scalesweep.store.names import stored_as
from scalesweep.store.rounds import read_round
from support import DATA

RESULTS = DATA / "format_1"


def a_store():
    frame = scalesweep.load(RESULTS)
    return frame[frame["sweep"] == "squares"]["store"].iloc[0]


def test_format_1_opens_whole():
    frame, written = scalesweep.load(RESULTS), pd.read_csv(RESULTS / "summary.csv")
    assert frame["status"].tolist() == ["ok", "inaccurate", "error", "skipped"]
    assert frame["seconds"].tolist() == pytest.approx(written["seconds"].tolist(), nan_ok=True)
    point = scalesweep.open_point(a_store())
    assert point["result"].values.tolist() == [0, 1, 4, 9]
    assert (point["result"].dims, point["result"].attrs["units"]) == (("x",), "m2")
    assert np.median(point["sample_seconds"]) == pytest.approx(point.attrs["seconds"])
    assert (point.attrs["format_version"], point.attrs["parameters"]["size"]) == (1, 4)
    with warnings.catch_warnings(action="error"):
        assert (
            xr.open_zarr(RESULTS / "sweeps/squares.zarr")["status"].values.tolist()
            == frame["status"].tolist()
        )


def test_format_2_opens_whole():
    results = DATA / "format_2"
    frame, written = scalesweep.load(results), pd.read_csv(results / "summary.csv")
    assert frame["status"].tolist() == ["ok", "ok", "inaccurate", "error", "skipped"]
    assert frame["verdict"].tolist() == ["best", "slower", "", "", ""]
    assert frame["relative"][:2].tolist() == pytest.approx([1, 1.2])
    for name in ("seconds", "measured_rounds", "total", "mean_seconds"):
        assert frame[name].tolist() == pytest.approx(written[name].tolist(), nan_ok=True)
    point = scalesweep.open_point(frame["store"][1])
    assert point["result"].values.tolist() == [0, 1, 4, 9]
    assert (point["result"].dims, point["result"].attrs["units"]) == (("x",), "m2")
    assert point.attrs["rivals"][frame["id"][0]]["ratio"] == pytest.approx(1.2)
    assert point.attrs["turns"][0]["seconds"] == pytest.approx(1.2)
    with warnings.catch_warnings(action="error"):
        assert xr.open_zarr(results / "sweeps/squares.zarr")["verdict"].values[1] == "slower"


def test_format_1_compares_with_a_later_run_and_a_slowdown_exits_with_1(project):
    (old, *_) = read_tables(RESULTS)[0].results
    kernel = f"""
        import numpy as np
        from scalesweep import Output, Trial

        def prepare({", ".join(old.point.parameters)}) -> Trial:
            return Trial(
                run=lambda: np.arange(size) ** 2.0,
                seconds=lambda _: {5 * old.seconds},
                outputs=lambda squares: {{"result": Output(squares, ["x"])}},
            )
    """
    project.write(old.rounds[0].study, kernel)
    project.configure({"s": {"study": old.rounds[0].study, "fixed": old.point.parameters}})
    project.run()
    change, *_ = compare(read_tables(RESULTS), read_tables(project.folder / "results"))
    assert (verdict_on(change), change.ratio.value) == ("slower", pytest.approx(5, 0.1))
    assert "1 slower" in project.cli("compare", RESULTS, "results", code=1)
    assert "1 faster" in project.cli("compare", "results", RESULTS, code=2)  # Two fail there.


def test_a_newer_version_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "p.zarr.zip", "w") as archive:
        archive.writestr(".zattrs", json.dumps({"format_version": 99}))
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    for read in (
        lambda: scalesweep.open_point(tmp_path / "p.zarr.zip"),
        lambda: scalesweep.load(tmp_path),
    ):
        with pytest.raises(StoreError, match="format version 99"):
            read()


def test_no_flipped_bit_or_cut_gives_other_numbers(tmp_path):
    path, known = shutil.copy(a_store(), tmp_path / "p.zarr.zip"), scalesweep.open_point(a_store())
    whole, generator, noticed = path.read_bytes(), np.random.default_rng(0), 0
    # Half of the flips go to the zip's index, which no checksum covers.
    places = [
        *generator.integers(len(whole), size=100),
        *generator.integers(whole.index(b"PK\1\2"), len(whole), 200),
    ]
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1 << generator.integers(8)]) + whole[at + 1 :]
        for at in places
    ]
    for damaged in [*flipped, b"", whole[:100], whole[:-5]]:
        path.write_bytes(damaged)
        try:
            xr.testing.assert_identical(scalesweep.open_point(path), known)
        except DamagedStore:
            noticed += 1
    assert noticed > 150


STRATEGIES = DATA / "format_2_strategies"


def test_searches_finds_revisions_and_commands_of_format_2_open_whole():
    frame, written = scalesweep.load(STRATEGIES), pd.read_csv(STRATEGIES / "summary.csv")
    assert frame.columns.tolist()[: len(written.columns)] == written.columns.tolist()
    assert frame["verdict"].tolist() == written["verdict"].fillna("").tolist()
    assert frame["status"].tolist() == written["status"].tolist()
    assert frame["seconds"].tolist() == pytest.approx(written["seconds"].tolist())
    assert frame["relative"].tolist() == pytest.approx(written["relative"].tolist(), nan_ok=True)


def holds_all_of(new, old):
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


def test_every_stored_name_is_read_and_written_again():
    """A field that lost its stored name would silently take its default."""
    for path in STRATEGIES.glob("points/*/*"):
        stored = json.loads(zipfile.ZipFile(path).read(".zattrs"))
        assert holds_all_of(json.loads(to_json(read_round(path))), stored)
    manifest = STRATEGIES / "manifest.json"
    assert holds_all_of(
        json.loads(manifest_text(read_manifest(manifest))), json.loads(manifest.read_text())
    )
    for path in STRATEGIES.glob("trails/*"):
        again = json.loads(to_json(read_checkpoint(path.stem, STRATEGIES)))
        assert holds_all_of(again, json.loads(path.read_text()))


def test_a_field_cannot_be_added_or_renamed_by_accident():
    @dataclass
    class Released:
        code: str

    @dataclass
    class Later:
        source: str
        cold: bool = False

    with pytest.raises(TypeError, match="no stored names"):
        digest(Released("a"))
    with pytest.raises(TypeError, match=r"\['code', 'cold', 'source'\]"):
        stored_as(Later, "code")
    stored_as(Released, "code")
    stored_as(Later, "", source="code", added="cold")
    assert digest(Later("a")) == digest(Released("a")) != digest(Later("a", cold=True))
    assert from_json(Later, to_json(Released("a"))) == Later("a")
