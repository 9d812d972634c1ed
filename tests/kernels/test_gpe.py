import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import run_study
from scalesweep.kernels.gpe import (
    Problem,
    box_potential,
    evolve,
    fused_engine,
    harmonic_potential,
    vortex_pair,
)
from scalesweep.kernels.gpe.evolution import record
from scalesweep.kernels.gpe.lines import plan_line
from scalesweep.kernels.gpe.numpy_engine import NumpyEngine
from scalesweep.kernels.gpe.problem import coordinates, reference_steps
from scalesweep.studies import gpe as study
from support import miss

pytestmark = pytest.mark.usefixtures("opencl_device")


@pytest.mark.parametrize(
    ("variant", "shape", "options"),
    [
        ("tuned", (40, 42), {}),
        ("tuned", (37, 26), {"splitting": "strang"}),
        ("tuned", (33, 19), {"dtype": "complex64"}),
        ("reikna", (16, 15), {"splitting": "strang"}),
        ("jax", (21, 16), {"splitting": "strang", "imaginary_time": True}),
        ("numpy", (21, 17), {}),
        ("numpy", (21, 17), {"dtype": "complex64", "imaginary_time": True}),
    ],
)
def test_a_hundred_steps_against_numpy(variant, shape, options):
    problem, start = Problem(potential=box_potential(shape), **options), vortex_pair(shape, 0.4)
    found, single = (
        evolve(problem, start, steps=100, record_every=30, variant=variant),
        "dtype" in options,
    )
    assert found.psi.dtype == problem.dtype
    assert miss(found.psi, reference_steps(problem, start, 100)) < (1e-4 if single else 1e-12)
    assert found.norm == pytest.approx([problem.norm(start)] * 5, rel=1e-4 if single else 1e-12)


@pytest.mark.parametrize("lanes", [1, 8])
def test_the_narrowest_and_the_widest_vectors(lanes, opencl_device):
    problem, start = Problem(potential=box_potential((17, 20))), vortex_pair((17, 20), 0.4)
    engine = fused_engine.FusedEngine(problem, opencl_device, lanes)
    assert miss(record(engine, start, 10).psi, reference_steps(problem, start, 10)) < 1e-13


@given(st.integers(2, 3000))
def test_any_length_has_a_plan_with_little_padding(length):
    line = plan_line(np.ones(length, complex))
    assert np.prod([stage.radix for stage in line.stages]) == line.padded
    assert line.padded == length or 2 * length - 1 <= line.padded <= 2.6 * length
    np.testing.assert_allclose(line.table[: line.padded] * line.padded, 1, atol=1e-12)


@pytest.mark.parametrize("variant", ["tuned", "numpy"])
def test_a_plane_waves_phase_at_odd_sizes(variant):
    shape, y_x = (15, 17), coordinates((15, 17), 0.4)
    ky, kx = 2 * np.pi * 2 / (15 * 0.4), -2 * np.pi * 8 / (17 * 0.4)
    wave = 0.5 * np.exp(1j * (ky * y_x[0] + kx * y_x[1]))
    found = evolve(Problem(potential=np.full(shape, 700.0), g=2), wave, steps=50, variant=variant)
    energy = (kx**2 + ky**2) / 2 + 700
    assert miss(found.psi, wave * np.exp(-1j * (energy + 2 * 0.25) * 50 * 0.016)) < 1e-11
    assert found.energy / found.norm == pytest.approx(energy + 0.25)


def test_a_bright_soliton_travels_unchanged():
    shape, speed = (2, 256), 2 * np.pi * 5 / (256 * 0.2)
    x = coordinates(shape, 0.2)[1] * np.ones(shape)

    def soliton(t):
        return np.exp(1j * (speed * x + (1 - speed**2) * t / 2)) / np.cosh(x - speed * t)

    problem = Problem(potential=np.zeros(shape), dx=0.2, dt=0.002, g=-1, splitting="strang")
    assert miss(evolve(problem, soliton(0), steps=1000).psi, soliton(2)) < 1e-5


def test_the_centre_of_mass_swings_at_the_traps_frequency():
    y, x = coordinates((48, 64), 0.3)
    problem = Problem(
        potential=harmonic_potential((48, 64), 0.3), dx=0.3, dt=0.005, g=3, splitting="strang"
    )
    found = evolve(problem, np.exp(-((x - 1.5) ** 2 + y**2) / 2), steps=600, record_every=100)
    centre = (found.density * x).sum(axis=(1, 2)) / found.density.sum(axis=(1, 2))
    assert centre == pytest.approx(1.5 * np.cos(found.time), abs=1e-4)


@pytest.mark.parametrize(("splitting", "order"), [("lie", 1), ("strang", 2)])
def test_order_in_dt(splitting, order):
    """Of the reference, to which every variant is held above."""
    y, x = coordinates((32, 32), 0.4)
    coarse, medium, fine = (
        reference_steps(
            Problem(potential=harmonic_potential((32, 32), 0.4), dt=0.4 / n, splitting=splitting),
            np.exp(-((x - 1) ** 2 + y**2)),
            n,
        )
        for n in (20, 40, 80)
    )
    assert np.log2(miss(coarse, medium) / miss(medium, fine)) == pytest.approx(order, abs=0.05)


def test_imaginary_time_finds_the_oscillators_ground_state():
    problem = Problem(
        potential=harmonic_potential((32, 30), 0.4), g=0, imaginary_time=True, splitting="strang"
    )
    found = evolve(problem, np.ones((32, 30)), steps=600)
    assert found.energy[-1] / found.norm[-1] == pytest.approx(1, abs=1e-6)
    assert found.norm[-1] == pytest.approx(found.norm[0])


def test_the_study_stores_three_clocks_within_its_memory():
    found = run_study("gpe", shape=[67, 64], steps=120, record_every=50)
    assert found.passes
    assert "last 100 steps" in found.note
    assert found.outputs["density"].shape == (4, 67, 64)
    for name in (
        "enqueue_seconds",
        "finish_seconds",
        "device_seconds_rows",
        "device_seconds_columns",
    ):
        assert found.outputs[name].shape == (120,)
        assert (found.outputs[name] > 0).all()
    assert found.metrics["device_bytes"] < 4 * found.outputs["psi"].nbytes


@pytest.mark.parametrize("steps", [5, 150])
def test_each_call_is_judged_by_its_own_result_and_a_known_one_needs_no_replay(
    steps, tmp_path, monkeypatch
):
    def error_of_a_call(runs=1):
        trial.reset()
        for _ in range(runs):
            trial.run()
        with monkeypatch.context() as patch:
            if errors and runs == 1:
                patch.delattr(NumpyEngine, "_upload")
                patch.delattr(study, "reference_steps")
            errors.append(trial.check(None).error)

    monkeypatch.setenv("SCALESWEEP_REFERENCES", str(tmp_path))
    trial, errors = study.prepare((12, 12), dt=0.016, steps=steps, variant="numpy"), []
    for runs in (1, 2, 1):
        error_of_a_call(runs)
    assert errors[0] == errors[2] < 1e-10 < 1e-3 < errors[1]


def test_the_first_and_last_records_are_those_of_a_run_that_records_more():
    ends, more = (
        run_study("gpe", shape=[12, 12], steps=6, record_every=n).outputs for n in (None, 3)
    )
    for name in ("time", "density", "norm", "energy"):
        np.testing.assert_allclose(ends[name], more[name][::2], atol=1e-12)


def test_fields_from_files(tmp_path):
    np.save(tmp_path / "v.npy", np.asfortranarray(np.full((5, 6), 2, ">i4")))
    np.save(tmp_path / "psi.npy", np.full((5, 6), 1j, ">c16"))
    found = run_study(
        "gpe",
        potential=str(tmp_path / "v.npy"),
        initial=str(tmp_path / "psi.npy"),
        variant="numpy",
        steps=10,
    )
    np.testing.assert_allclose(found.outputs["psi"], 1j * np.exp(-3j * 0.16))


@pytest.mark.parametrize("steps", [5, 150])
def test_the_check_catches_the_wrong_shift_at_odd_lengths(steps, monkeypatch):
    monkeypatch.setattr(np.fft, "ifftshift", np.fft.fftshift)
    assert not run_study("gpe", shape=[15, 17], variant="numpy", steps=steps).passes


@pytest.mark.parametrize(("g", "energy"), [(10, 1.59232), (100, 3.94595)])
def test_ground_states_match_a_published_table(g, energy):
    """The energies are those of github.com/andriati-alex/2d-bec."""

    def relaxed(norm):
        trap = {"potential": "harmonic", "shape": [32, 32], "dx": 0.35, "g": g, "norm": norm}
        relaxing = {"imaginary_time": True, "splitting": "strang", "dt": 2e-3, "steps": 2500}
        return run_study("gpe", **trap, **relaxing)

    found, larger = relaxed(1), relaxed(1.002)
    assert found.passes
    assert found.outputs["norm"] == pytest.approx([1, 1])
    assert found.metrics["final_energy"] == pytest.approx(energy, abs=2e-5)
    slope = (larger.metrics["final_energy"] - found.metrics["final_energy"]) / 0.002
    assert found.metrics["chemical_potential"] == pytest.approx(slope, rel=5e-3)
