import subprocess
import sys

import jax
import numpy as np
import pytest

from in_process import run_study
from scalesweep.devices import simd
from scalesweep.inputs.tables import read_bodies
from scalesweep.kernels.nbody import (
    Bodies,
    inverse_cube,
    leapfrog,
    packed,
    plummer,
    simulate,
    tiled,
    tuned,
    uniform,
)
from scalesweep.kernels.nbody.bodies import plain_acceleration
from scalesweep.kernels.nbody.energy import total_energy
from scalesweep.kernels.nbody.simulation import Simulation
from support import DATA, clean_environment, miss

CLASSIC = {
    "bodies": 10,
    "initial": "uniform",
    "steps": 43200,
    "dt": 60,
    "G": 6.6743e-11,
    "softening": 1e3,
}


def force_error(bodies, G=1.0, softening=0.0, **options):
    found = simulate(bodies, steps=0, dt=1, G=G, softening=softening, **options)
    known = plain_acceleration(
        bodies.mass, found.position[0], G, softening, np.arange(len(bodies.mass))
    )
    return miss(found.acceleration, known)


def test_the_plain_sum_is_newtons_law():
    found = plain_acceleration(
        np.array([2.0, 5.0]), np.array([[0, 0, 0], [3.0, 0, 0]]), 7, 4, np.arange(2)
    )
    np.testing.assert_allclose(found[:, 0], [7 * 5 * 3 / 125, -7 * 2 * 3 / 125])


@pytest.mark.parametrize("count", [2, 3, 9, 11, 21, 32, 33, 130, 387, 1001])
def test_tuned_forces_at_any_count(count):
    assert force_error(uniform(count), threads=1) < 1e-14
    assert force_error(uniform(count), softening=0.1) < 1e-14


@pytest.mark.parametrize(("variant", "threads"), [("pow", 1), ("sqrt", None), ("jax", 1)])
def test_other_variants_follow_the_same_orbit(variant, threads):
    options = {"steps": 7, "dt": 0.01, "record_every": 3, "softening": 0.05}
    found, known = (
        simulate(plummer(37), variant=variant, threads=threads, **options),
        simulate(plummer(37), **options),
    )
    assert miss(found.velocity, known.velocity) < 1e-14
    np.testing.assert_allclose(found.time, [0, 0.03, 0.06, 0.07])


@pytest.mark.parametrize(("count", "tile"), [(2, 2), (37, 10), (64, 64)])
def test_the_sum_for_gpus_leaves_out_what_fills_its_rows(count, tile):
    bodies = uniform(count)
    with jax.enable_x64(True):
        force = jax.jit(tiled.unrolled_acceleration, static_argnames="tile")
        found = np.array(force(bodies.mass, bodies.position.T, 0.0, tile)).T
    known = plain_acceleration(bodies.mass, bodies.position, 1.0, 0.0, np.arange(count))
    assert miss(found, known) < 1e-14


def test_threads_are_used_only_where_they_pay():
    assert [tuned.workers_for(count, 8) for count in (10, 128, 256, 4096)] == [1, 1, 2, 8]


class Exact(np.longdouble):
    """Stands for a vector register."""

    def filled(self, number):
        return Exact(number)

    def plus_product(self, left, right):
        return Exact(self + left * right)


@pytest.mark.parametrize(
    ("known_bits", "bits", "limit"),
    [(12, 64, 1e-15), (14, 64, 1e-15), (12, 32, 1e-7), (14, 32, 1e-7)],
)
def test_the_series_refines_the_worst_estimate(known_bits, bits, limit):
    squared, worst = Exact(1.7), {12: 1.5 * 2.0**-12, 14: 2.0**-14}[known_bits]
    terms = inverse_cube.series_terms(known_bits, bits)
    for sign in (1, -1):
        found = inverse_cube.refined(squared, (1 + sign * worst) / np.sqrt(squared), terms)
        assert abs(found * squared**1.5 - 1) < limit


def test_the_repeats_of_a_short_group_stay_equal_through_chaos():
    engine = Simulation(plummer(10), softening=0.01).engine
    engine(1e-6, 1e-3, np.array([0, 50_000]))
    columns = packed.columns(10, engine._width)
    assert len(set(columns)) < len(columns)
    np.testing.assert_array_equal(engine._state[:, : len(columns)], engine._state[:, columns])


def test_records_do_not_change_a_packed_run():
    options = {"steps": 3000, "dt": 1e-3, "softening": 0.01}
    often, once = simulate(plummer(10), record_every=7, **options), simulate(plummer(10), **options)
    np.testing.assert_array_equal(often.position[-1], once.position[-1])


@pytest.mark.system
def test_a_forked_pool_works_or_names_the_remedy():
    script = """
import multiprocessing
from scalesweep.kernels.nbody import plummer, simulate

def end(variant):
    return simulate(plummer(300), steps=2, dt=1e-3, threads=2, variant=variant).position[-1]

for variant in ("tuned", "jax"):
    here = end(variant)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(abs(pool.apply_async(end, [variant]).get(100) - here).max() < 1e-14)
        except RuntimeError as error:
            print(error)
"""
    environment = clean_environment(NUMBA_NUM_THREADS="2", JAX_ENABLE_X64="1")
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.startswith("True\nJAX was started before this process was forked")
    assert "get_context('spawn')" in printed


FORCES_IN_ANOTHER_PROCESS = """
import numpy as np
from scalesweep.devices import simd
from scalesweep.kernels.nbody import simulate, uniform
from scalesweep.kernels.nbody.bodies import plain_acceleration
print(simd.INSTRUCTIONS)
for b in (uniform(10), uniform(403)):
    found = simulate(b, steps=1, dt=1e-6, threads=1)
    known = plain_acceleration(b.mass, found.position[1], 1, 0, np.arange(len(b.mass)))
    print(np.linalg.norm(found.acceleration - known) / np.linalg.norm(known))
"""


@pytest.mark.parametrize(
    ("instructions", "target"),
    [
        ("portable", {"NUMBA_CPU_NAME": "generic"}),
        ("avx2", {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}),
    ],
)
def test_the_paths_of_other_processors(instructions, target):
    if instructions == "avx2" and simd.INSTRUCTIONS == "portable":
        pytest.skip("needs an x86 processor")
    command = [sys.executable, "-c", FORCES_IN_ANOTHER_PROCESS]
    used, *errors = subprocess.check_output(
        command, env=clean_environment(**target), text=True
    ).split()
    assert used == instructions
    assert max(map(float, errors)) < 1e-14


@pytest.mark.skipif(simd.INSTRUCTIONS == "portable", reason="needs LLVM's x86 target")
def test_the_avx512_path_compiles_to_its_instructions():
    script = """
from numba import types
from scalesweep.kernels.nbody import leapfrog, packed
run = leapfrog._time_loop(packed.stepper((8, 2)))
for real in (types.float64, types.float32):
    rows, records = real[:, ::1], real[:, :, :, ::1]
    run.compile((rows, rows, types.intp, real, real, types.intp[::1], records))
print(*run.inspect_asm().values())
"""
    target = clean_environment(
        NUMBA_CPU_NAME="skylake-avx512", NUMBA_CPU_FEATURES="+avx512f,+avx2,+fma"
    )
    assembly = subprocess.check_output([sys.executable, "-c", script], env=target, text=True)
    assert "vrsqrt14pd\t%zmm" in assembly
    assert "vrsqrt14ps\t%zmm" in assembly


def test_giant_planets_converge_at_second_order():
    planets, known = (
        Bodies(*read_bodies(DATA / "giant_planets.csv")),
        read_bodies(DATA / "giant_planets_t1000.csv")[1],
    )
    misses = [
        abs(simulate(planets, steps=round(1000 / dt), dt=dt).position[-1] - known).max()
        for dt in (0.1, 0.05)
    ]
    assert misses == pytest.approx([1.1426e-2, 2.857e-3], rel=1e-3)


def test_the_figure_eight_closes():
    """Initial values and period from Chenciner and Montgomery 2000, computed by Simó."""
    x, v = np.array([0.97000436, -0.24308753, 0]), np.array([-0.93240737, -0.86473146, 0])
    eight = Bodies(np.ones(3), np.array([x, -x, 0 * x]), np.array([-v / 2, -v / 2, v]))
    found = simulate(eight, steps=20_000, dt=6.32591398 / 20_000, record_every=5000)
    assert abs(found.position[-1] - eight.position).max() < 1e-5
    assert total_energy(eight.mass, found.position, found.velocity) == pytest.approx(
        -1.287142, rel=1e-6
    )


def test_time_reversal_and_untouched_inputs():
    start, options = plummer(50), {"steps": 100, "dt": 0.005, "softening": 0.05}
    there = simulate(start, **options)
    back = simulate(Bodies(start.mass, there.position[-1], -there.velocity[-1]), **options)
    assert miss(back.position[-1], plummer(50).position) < 1e-13
    np.testing.assert_array_equal(start.position, plummer(50).position)
    np.testing.assert_array_equal(there.velocity[0], start.velocity)


def test_a_plummer_sphere_is_in_virial_equilibrium():
    sphere = plummer(4000)
    assert total_energy(sphere.mass, sphere.position[None], sphere.velocity[None]) == pytest.approx(
        -0.25, abs=0.015
    )
    assert 0.5 * sphere.mass @ (sphere.velocity**2).sum(axis=1) == pytest.approx(0.25, abs=0.015)


def test_one_body_and_massless_bodies():
    alone = simulate(Bodies([1.0], [[0, 0, 0]], [[1, 2, 3]]), steps=4, dt=0.25)
    np.testing.assert_allclose(alone.position[-1], [[1, 2, 3]])
    cloud = uniform(40)
    assert force_error(Bodies(np.eye(40)[0], cloud.position, cloud.velocity), threads=1) < 1e-14


@pytest.mark.parametrize(("dtype", "limit"), [("float64", 1e-14), ("float32", 2e-6)])
@pytest.mark.parametrize(("mass", "length"), [(1e30, 1e11), (1e42, 1e22)])
def test_si_magnitudes(dtype, limit, mass, length):
    cloud = uniform(45)
    assert (
        force_error(
            Bodies(cloud.mass * mass, cloud.position * length, cloud.velocity),
            6.6743e-11,
            dtype=dtype,
            threads=1,
        )
        < limit
    )


def test_what_cannot_be_computed_is_refused():
    cloud = uniform(40)
    with pytest.raises(OverflowError, match="range of float32"):
        simulate(
            Bodies(cloud.mass, cloud.position * 1e40, cloud.velocity),
            steps=1,
            dt=1,
            dtype="float32",
            threads=1,
        )
    with pytest.raises(ValueError, match=r"bodies 1 and 2 .* coincide"):
        simulate(Bodies(np.ones(3), cloud.position[[0, 1, 1]], cloud.velocity[:3]), steps=1, dt=1)


def test_the_study_passes_and_records_both_ends():
    found = run_study("nbody", **CLASSIC, record_every=10_000)
    assert found.passes
    assert found.outputs["time"].tolist() == [
        60 * n for n in (0, 10_000, 20_000, 30_000, 40_000, 43_200)
    ]
    assert found.outputs["position"].shape == (6, 10, 3)
    planets = run_study("nbody", initial=str(DATA / "giant_planets.csv"), steps=1000, dt=0.1)
    assert planets.passes
    assert planets.metrics["momentum_drift"] < 1e-13 < planets.metrics["energy_drift"] < 1e-4


@pytest.mark.parametrize(
    "bug",
    [
        lambda pull, position, velocity, *rest: (0 * pull, position, velocity, *rest),
        lambda pull, position, velocity, *rest: (pull * (1 + 1e-11), position, velocity, *rest),
        lambda pull, position, velocity, *rest: (pull, position, -velocity, *rest),
    ],
)
def test_the_check_catches_planted_bugs_where_gravity_is_weak(bug, monkeypatch):
    engine = leapfrog.CpuLeapfrog
    monkeypatch.setattr(leapfrog, "CpuLeapfrog", lambda *given: engine(*bug(*given)))
    assert not run_study("nbody", **CLASSIC).passes


def test_the_check_catches_a_wrong_time_step(monkeypatch):
    call = leapfrog.CpuLeapfrog.__call__
    monkeypatch.setattr(
        leapfrog.CpuLeapfrog,
        "__call__",
        lambda self, soft, dt, stops: call(self, soft, 1.001 * dt, stops),
    )
    assert not run_study("nbody", bodies=10).passes


def test_a_run_whose_energy_drifts_says_so():
    coarse, fine = (run_study("nbody", bodies=10, duration=2, dt=dt) for dt in (0.25, 1e-4))
    assert fine.outputs["time"][-1] == pytest.approx(2) == coarse.outputs["time"][-1]
    assert coarse.metrics["energy_drift"] > 1e-3 > fine.metrics["energy_drift"]
    assert "use a smaller dt" in coarse.note
    assert not fine.note


@pytest.mark.parametrize(
    ("given", "message"),
    [({"steps": 5, "duration": 1}, "not both"), ({"dt": 0.3, "duration": 1}, "whole number")],
)
def test_a_duration_that_cannot_be_met_is_refused(given, message):
    with pytest.raises(Exception, match=message):
        run_study("nbody", **given)


def test_the_energy_vouches_for_a_parabolic_orbit_and_for_massless_bodies(tmp_path):
    def flown(mass, speed):
        table = f"m x y z vx vy vz\n1 0 0 0 0 0 0\n{mass} 1 0 0 0 {speed} 0\n"
        (tmp_path / "two.txt").write_text(table)
        return run_study("nbody", initial=str(tmp_path / "two.txt"), duration=1.5, dt=0.005)

    assert flown(1, 2**0.5).metrics["energy_drift"] < 1e-3
    massless, light = flown(0, 0.5), flown(1e-9, 0.5)
    assert light.metrics["energy_drift"] > 1e-7
    assert massless.metrics["energy_drift"] == pytest.approx(light.metrics["energy_drift"], 1e-4)
    assert flown(0, 0.2).metrics["energy_drift"] > 1e-2
    assert "cannot show if dt suits them" in light.note
