"""The tree, against direct sums and against its plain twin."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalesweep.kernels.nbody import Bodies, plummer, simulate, uniform
from scalesweep.kernels.nbody.bodies import plain_acceleration
from scalesweep.kernels.nbody.energy import total_energy
from scalesweep.kernels.nbody.tree import leapfrog
from scalesweep.kernels.nbody.tree.gravity import Gravity
from scalesweep.kernels.nbody.tree.plain import plain_field
from scalesweep.studies import nbody as study
from support import ROOT, clean_environment


def clumps(count, seed=0):
    generator, sphere = np.random.default_rng(seed), plummer(count, seed)
    clump = generator.integers(0, 6, count)
    position = generator.random((6, 3))[clump] + 0.1 ** (1 + clump[:, None]) * sphere.position
    return Bodies(generator.lognormal(0, 2, count), position, sphere.velocity)


def changed(bodies, name, where, value):
    values = getattr(bodies, name).copy()
    values[where] = value
    return Bodies(**vars(bodies) | {name: values})


def rms(found, known):
    return np.sqrt(np.mean(((found - known) ** 2).sum(axis=1) / (known**2).sum(axis=1)))


def error(bodies, softening=0.0, **options):
    found = simulate(bodies, steps=0, dt=1, variant="tree", softening=softening, **options)
    sample = np.arange(0, len(bodies.mass), 1 + len(bodies.mass) // 300)
    exact = plain_acceleration(bodies.mass, found.position[0], 1, softening, sample)
    return rms(found.acceleration[sample], exact)


@pytest.mark.parametrize("make", [uniform, plummer, clumps])
def test_the_tuned_tree_is_the_plain_one(make):
    bodies = make(1500)
    with Gravity(bodies.mass, 0.55, 1) as gravity:
        gravity.update(bodies.position, 1e-14)
    plain = plain_field(bodies.mass, bodies.position, 0.55, 1e-7)
    assert rms(gravity.field[:, :3], plain[:, :3]) < 2e-6
    assert gravity.field[:, 3] == pytest.approx(plain[:, 3], rel=3e-6)


@pytest.mark.parametrize("make", [uniform, plummer, clumps])
def test_the_error_falls_with_the_third_power_of_the_opening_or_faster(make):
    openings = [0.8, 0.4, 0.2, 0.1]
    errors = [error(make(6000), opening=opening) for opening in openings]
    assert 1e-4 < errors[0] < 5e-3
    assert errors[-1] < 1e-5
    assert np.polyfit(np.log(openings[:3]), np.log(errors[:3]), 1)[0] > 2.8


SPHERE = plummer(3000)
AWKWARD = {
    "a far outlier": (changed(SPHERE, "position", 0, 1e14), 0),
    "two far outliers": (changed(SPHERE, "position", [0, 1], [[1e9] * 3, [-1e9] * 3]), 0),
    "a tight pair": (changed(SPHERE, "position", 0, SPHERE.position[1] + 1e-11), 0),
    "massless bodies": (changed(SPHERE, "mass", slice(5, None), 0), 0),
    "one heavy body": (changed(SPHERE, "mass", 7, 1e6), 0),
    "coincident bodies": (changed(SPHERE, "position", slice(1000), 0.3), 0.01),
    "a sheet": (changed(SPHERE, "position", (slice(None), 0), 0), 0.001),
    "much softening": (SPHERE, 5),
    "large units": (Bodies(SPHERE.mass * 1e40, SPHERE.position * 1e20, SPHERE.velocity), 1e17),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_systems(name):
    assert error(*AWKWARD[name]) < 5e-3
    assert error(*AWKWARD[name], opening=0.1) < 1e-5


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(2, 400), st.integers(0, 99), st.sampled_from([0, 1e-3]))
def test_with_no_opening_it_is_the_direct_sum(count, seed, softening):
    assert error(clumps(count, seed), softening, opening=0) < 1e-5


def test_threads_change_no_bit_and_steps_follow_the_direct_run():
    bodies, run = plummer(9000), {"steps": 3, "dt": 0.01, "record_every": 2, "softening": 0.05}
    one, two = (simulate(bodies, variant="tree", threads=n, **run) for n in (1, 2))
    assert (one.position == two.position).all()
    assert (one.acceleration == two.acceleration).all()
    direct = simulate(bodies, variant="sqrt", threads=1, **run)
    kicks = [each.velocity[-1] - bodies.velocity for each in (one, direct)]
    assert rms(*kicks) < 3e-3
    assert one.position == pytest.approx(direct.position, abs=1e-5)


def test_the_energy_by_a_tree_is_that_of_the_sum():
    for bodies in (plummer(12_000), clumps(12_000)):
        state = bodies.mass, bodies.position[None], 0 * bodies.velocity[None], 2.0, 1e-4
        by_the_tree, summed = total_energy(*state, by_a_tree=True), total_energy(*state)
        assert 0 < abs(by_the_tree / summed - 1) < 1e-5


def checked(**given):
    trial = study.prepare(bodies=2000, softening=0.01, steps=3, variant="tree", **given)
    check = trial.check(result := trial.run())
    return check.error <= check.tolerance, trial.metrics(result)["force_error"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_study_passes_at_any_opening_and_gives_the_error(dtype):
    passed, errors = zip(
        *(checked(opening=each, dtype=dtype) for each in (0.1, 0.7, 1.5)), strict=True
    )
    assert all(passed)
    assert errors[0] < 1e-5 < errors[1] < study.MOST_FORCE_ERROR < errors[2]


def test_its_check_catches_a_wrong_force_and_a_slightly_wrong_kick(monkeypatch):
    update, kick = Gravity.update, leapfrog._kick_and_drift
    with monkeypatch.context() as patch:
        patch.setattr(Gravity, "update", lambda self, x, soft2: update(self, x, 9 * soft2))
        assert not checked(opening=0.5)[0]
    monkeypatch.setattr(
        leapfrog, "_kick_and_drift", lambda x, v, a, k, *rest: kick(x, v, a, 1.001 * k, *rest)
    )
    assert not checked(opening=0.7)[0]


def test_where_forces_cancel_it_is_correct_and_beyond_the_limit(tmp_path):
    line = changed(SPHERE, "position", (slice(None), slice(2)), 0)
    table = np.column_stack([line.mass, line.position, line.velocity])[:2000]
    np.savetxt(
        tmp_path / "line.csv", table, delimiter=",", header="mass,x,y,z,vx,vy,vz", comments=""
    )
    passed, force_error = checked(initial=tmp_path / "line.csv", opening=0.7)
    assert passed
    assert force_error > study.MOST_FORCE_ERROR


def test_an_opening_out_of_range_is_refused():
    with pytest.raises(ValueError, match="opening = -1"):
        simulate(SPHERE, steps=1, dt=1, variant="tree", opening=-1)
    with pytest.raises(ValueError, match="negative G"):
        simulate(SPHERE, steps=1, dt=1, variant="tree", G=-1)


@pytest.mark.system
def test_the_portable_path_gives_the_same_forces():
    script = "from test_tree import *; print(error(SPHERE, opening=0.1), error(SPHERE))"
    target = clean_environment(
        NUMBA_CPU_NAME="generic", PYTHONPATH=f"{ROOT}/tests/kernels:{ROOT}/tests"
    )
    fine, usual = map(
        float, subprocess.check_output([sys.executable, "-c", script], env=target).split()
    )
    assert fine < 1e-5 < usual < 5e-3


def test_its_check_judges_each_call_by_its_own_result():
    trial = study.prepare(bodies=300, softening=0.01, steps=2, variant="tree")
    first = trial.check(trial.run())
    position, velocity, acceleration = trial.run()
    spoilt = trial.check((position, 1.001 * velocity, acceleration))
    assert first.error <= first.tolerance < spoilt.error


def test_openings_share_the_first_energy_and_other_bodies_do_not(tmp_path, monkeypatch):
    def energy(**given):
        trial = study.prepare(bodies=300, softening=0.01, steps=2, variant="tree", **given)
        trial.check(result := trial.run())
        return trial.outputs(result)["energy"].data

    monkeypatch.setenv("SCALESWEEP_REFERENCES", str(tmp_path))
    settings = [{"opening": 0.3}, {"opening": 0.9}, {"seed": 1}]
    alone = [energy(**each) for each in settings]
    monkeypatch.setattr("scalesweep.kernels.nbody.energy.MOST_SUMMED", 100)
    assert np.array([energy(**each) for each in settings]) == pytest.approx(np.array(alone), 1e-4)
    assert sum("energy" in np.load(path) for path in tmp_path.iterdir()) == 2
