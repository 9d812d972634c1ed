import numpy as np
import pytest

from in_process import run_study
from scalesweep.kernels.particle_mesh import gravity, xla_particles
from support import DATA, miss

SMALL = {"mesh": 8, "box": 24, "steps": 3, "converged_steps": 0}


@pytest.fixture
def sharing(tmp_path, monkeypatch):
    monkeypatch.setenv("SCALESWEEP_REFERENCES", str(tmp_path / "references"))


def test_too_small_a_halo_is_inaccurate_and_says_what_it_needs(sharing):
    short = run_study("particle_mesh", **SMALL, layout="2x1", halo=0)
    assert not short.passes
    assert short.metrics["escaped"] > 0
    assert short.metrics["lost_mass"] == pytest.approx(
        1 - short.outputs["density"].mean(), abs=1e-6
    )
    assert short.metrics["lost_mass"] > 0.01
    enough = run_study("particle_mesh", **SMALL, layout="2x1", halo=short.metrics["halo_needed"])
    assert enough.passes
    assert enough.metrics["field_error"] < 1e-5


def test_files_weights_and_the_time_stepping_error(tmp_path, sharing):
    known = np.load(DATA / "pm_24.npz")
    np.save(tmp_path / "field.npy", np.asfortranarray(known["initial_field"].astype(">f8")))
    files = {
        "initial_field": str(tmp_path / "field.npy"),
        "power_spectrum": str(DATA / "power_camb.txt"),
    }
    found = run_study(
        "particle_mesh",
        **files,
        box=96,
        steps=1,
        variant="numba",
        weights="centre",
        converged_steps=48,
    )
    assert found.passes
    assert found.outputs["density"].mean() == pytest.approx(1.5, rel=1e-5)
    true_error = miss(found.outputs["displacement"], known["final_displacement"])
    assert found.metrics["displacement_error"] == pytest.approx(true_error, rel=0.02)
    assert true_error > 0.005


def test_a_bug_that_the_one_device_run_shares_is_caught_by_the_plain_force(monkeypatch):
    difference = xla_particles.difference
    monkeypatch.setattr(xla_particles, "difference", lambda *given: 1.01 * difference(*given))
    assert not run_study("particle_mesh", **SMALL, variant="xla").passes


def test_without_room_for_a_reference_a_sample_is_checked_and_the_point_says_so(monkeypatch):
    monkeypatch.setenv("SCALESWEEP_MEMORY_LIMIT", "1000")
    found = run_study("particle_mesh", **SMALL, variant="numba")
    assert found.passes
    assert "would not fit" in found.note
    shifted = run_study(
        "particle_mesh",
        lambda r: r._replace(density=np.roll(r.density, 1, 1)),
        **SMALL,
        variant="numba",
    )
    assert not shifted.passes


def test_a_gradient_is_checked_and_a_wrong_adjoint_is_caught(sharing, monkeypatch):
    given = SMALL | {"gradient": True, "layout": "2x1", "halo": 5, "weights": "centre"}
    found = run_study("particle_mesh", **given)
    assert found.passes
    assert found.metrics["gradient_error"] < 1e-4
    assert found.outputs["gradient"].shape == (8, 8, 8)

    adjoint = gravity.Gravity.force_adjoint

    def weakened(*given):
        force, pull = adjoint(*given)
        return force, 0.8 * pull

    monkeypatch.setattr(gravity.Gravity, "force_adjoint", weakened)
    wrong = run_study("particle_mesh", **given)
    assert not wrong.passes
    assert "the gradient's error" in wrong.note


def test_a_plane_wave_has_no_one_gradient_and_says_so(tmp_path):
    np.save(tmp_path / "wave.npy", np.cos(2 * np.pi * np.arange(8) / 8) * np.ones((8, 8, 1)))
    given = SMALL | {"initial_field": str(tmp_path / "wave.npy"), "lpt_order": 1, "steps": 1}
    found = run_study("particle_mesh", **given, gradient=True)
    assert found.passes
    assert "no one gradient" in found.note
