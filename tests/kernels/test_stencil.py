import jax
import numpy as np
import pytest

from in_process import run_study
from scalesweep.devices import caches
from scalesweep.kernels.stencil import Difference, Scheme, sharded, streamed
from support import miss

FIELD = np.random.default_rng(0).random((16, 24))


@pytest.mark.parametrize("variant", ["compiler", "halo", "tuned"])
def test_the_default_is_numpys_diff_to_the_bit(variant):
    field = np.random.default_rng(0).random((13, 10))
    difference = Difference(field.shape, "4x2", variant=variant)
    on_devices = difference.put(field)
    for _ in range(3):
        np.testing.assert_array_equal(
            difference.get(difference(on_devices)), np.diff(field, axis=0, prepend=0)
        )


@pytest.mark.parametrize(
    ("derivative", "order"), [(1, 1), *((d, o) for d in (1, 2) for o in (2, 4, 6, 8))]
)
def test_order_of_convergence(derivative, order):
    def error(count):
        x = np.arange(count) * 2 * np.pi / count
        scheme = Scheme(derivative=derivative, order=order, spacing=x[1], periodic=True)
        difference = Difference((count,), 8, scheme=scheme)
        return miss(
            difference.get(difference(difference.put(np.sin(x)))),
            np.sin(x + derivative * np.pi / 2),
        )

    assert np.log2(error(20) / error(40)) == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize(
    "given",
    [
        {"size": [5, 9], "layout": "8x1", "order": 8, "boundary": "periodic"},
        {"size": [3, 4], "layout": "2x1", "order": 8, "boundary": "periodic", "derivative": 2},
        {"size": [7, 9, 5], "layout": "2x2x2", "axis": 2, "order": 4, "spacing": 0.1},
        {"size": [6, 11], "layout": "2x4", "axis": 1, "boundary": "periodic", "dtype": "float32"},
        {
            "size": [9, 4],
            "layout": "4x2",
            "order": 6,
            "boundary": "periodic",
            "variant": "compiler",
        },
    ],
)
def test_uneven_lengths_and_halos_wider_than_a_shard(given):
    assert run_study("stencil", **given).passes


@pytest.mark.parametrize("kind", [">f8", "<i2", ">f4"])
def test_a_field_in_any_byte_and_memory_order(kind, tmp_path):
    field = np.random.default_rng(0).integers(-99, 99, (7, 10))
    np.save(tmp_path / "f.npy", np.asfortranarray(field.astype(kind)))
    found = run_study("stencil", field=str(tmp_path / "f.npy"), layout="2x4")
    assert found.passes
    np.testing.assert_array_equal(found.outputs["result"], np.diff(field, axis=0, prepend=0))


def test_the_check_catches_a_missing_exchange_and_single_precision(monkeypatch):
    assert not run_study("stencil", lambda r: r.astype("float32").astype("float64"), size=16).passes
    monkeypatch.setattr("scalesweep.devices.halo._shifted", lambda block, *_: 0 * block)
    assert not run_study("stencil", size=16, layout="2x1").passes


def test_the_explicit_exchange_moves_one_row():
    assert run_study("stencil", size=64, layout="8x1").metrics["collective_bytes"] == 64 * 8
    assert run_study("stencil", size=64, layout="1x8").metrics["collectives"] == "none"


@pytest.mark.parametrize(
    "given",
    [
        {"size": [37, 29]},
        {"size": [41, 23], "layout": "4x2", "boundary": "periodic", "order": 4},
        {"size": [9, 131], "layout": "2x4", "axis": 1, "order": 8, "derivative": 2},
        {
            "size": [5, 16, 7],
            "layout": "1x2x1",
            "axis": 1,
            "boundary": "periodic",
            "dtype": "float32",
        },
    ],
)
def test_a_field_beyond_the_cache_is_streamed(given, monkeypatch):
    calls, streamed_difference = [], streamed.streamed_difference
    monkeypatch.setattr(sharded, "streaming_pays", lambda *_: True)
    monkeypatch.setattr(
        streamed, "streamed_difference", lambda *a: calls.append(1) or streamed_difference(*a)
    )
    assert run_study("stencil", **given).passes
    assert calls


@pytest.mark.parametrize("threads", [1, 3])
def test_streaming_is_numpys_diff_to_the_bit(threads, monkeypatch):
    monkeypatch.setattr(sharded, "streaming_pays", lambda *_: True)
    monkeypatch.setattr(sharded, "threads_per_device", lambda _: threads)
    for shape, axis in (((13, 11), 0), ((3, 17), 1), ((2, 3), 0), ((139, 131), 0), ((67, 71), 1)):
        field, difference = np.random.default_rng(0).random(shape), Difference(shape, axis=axis)
        found = difference.get(difference(difference.put(field)))
        np.testing.assert_array_equal(found, np.diff(field, axis=axis, prepend=0))


@pytest.fixture(params=[False, True], ids=["ordinary", "streamed"])
def difference(request, monkeypatch):
    monkeypatch.setattr(sharded, "streaming_pays", lambda *_: request.param)
    return Difference(FIELD.shape, "2x2")


def test_a_refused_call_leaves_a_difference_usable(difference):
    field = difference.put(FIELD)
    for misuse in (
        lambda: difference(FIELD[1:]),
        lambda: difference(FIELD.astype("float32")),
        lambda: jax.jit(difference)(field),
    ):
        with pytest.raises(TypeError):
            misuse()
        np.testing.assert_array_equal(difference(field), np.diff(FIELD, axis=0, prepend=0))


def test_a_difference_keeps_its_precision_when_jax_is_switched_to_32_bits(difference):
    field = difference.put(FIELD)
    difference(field)
    with jax.enable_x64(False):
        found = difference.get(difference(field))
    np.testing.assert_array_equal(found, np.diff(FIELD, axis=0, prepend=0))


def test_a_difference_takes_its_own_result(difference):
    once = difference(difference.put(FIELD))
    twice = difference(once)
    np.testing.assert_array_equal(once, np.diff(FIELD, axis=0, prepend=0))
    np.testing.assert_array_equal(twice, np.diff(once, axis=0, prepend=0))


@pytest.mark.parametrize(
    ("processor", "megabytes", "devices", "pays"),
    [
        ("sapphirerapids", 32, 8, True),
        ("znver3", 256, 1, True),
        ("znver3", 20, 1, False),
        ("znver3", 8, 8, False),
        ("cascadelake", 256, 1, False),
    ],
)
def test_where_streaming_pays(processor, megabytes, devices, pays, monkeypatch):
    assert 1 << 18 <= caches.last_cache_bytes() <= 64 << 20
    monkeypatch.setattr(caches, "last_cache_bytes", lambda: 32 << 20)
    monkeypatch.setattr(caches, "processor_name", lambda: processor)
    assert caches.streaming_pays(megabytes << 20, devices) == pays
