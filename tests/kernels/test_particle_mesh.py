from dataclasses import replace

import jax
import numpy as np
import pytest

from scalesweep.inputs.spectra import read_spectrum
from scalesweep.kernels.particle_mesh import (
    Cosmology,
    Setup,
    ShardedSimulation,
    ThreadedSimulation,
    compile_run,
    halo_search,
    noise,
    numba_particles,
    plain,
)
from scalesweep.kernels.particle_mesh.diagnostics import Diagnostics
from scalesweep.kernels.particle_mesh.spectrum import linear_power
from scalesweep.worker.function.runtimes.hlo import Program
from support import DATA, miss

JAXPM = dict(np.load(DATA / "pm_24.npz"))
LIKE_JAXPM = Setup(mesh=(24, 24, 24), cell=4.0, steps=48, dtype="float64")
SMALL = Setup(
    mesh=(16, 8, 9), cell=2.0, steps=5, snapshots=(0.1, 0.45, 1.0), seed=2**40 + 3, dtype="float64"
)


def test_growth_matches_direct_integration():
    growth = Cosmology().growth(np.array([0.1, 0.5, 1]))
    assert growth.first / growth.first[-1] == pytest.approx([0.128457, 0.612292, 1], abs=1e-6)
    assert growth.rate == pytest.approx([0.998721, 0.868564, 0.511444], abs=1e-6)
    assert growth.second / growth.first**2 == pytest.approx(
        [-0.428578, -0.429351, -0.432285], abs=1e-6
    )
    for omega_c in (0.0, 0.25, 0.9514):
        cosmology = Cosmology(omega_c=omega_c)
        assert cosmology.scale_factor(cosmology.growth(1.0).first) == pytest.approx(1, abs=1e-12)


def test_spectra():
    k, known = read_spectrum(DATA / "power_eisenstein_hu.txt")
    assert linear_power(Cosmology(sigma8=0.8015), k) == pytest.approx(known, rel=5e-4)
    table = read_spectrum(DATA / "power_camb.txt")
    assert linear_power(Cosmology(sigma8=None), table[0], table) == pytest.approx(table[1])
    assert linear_power(Cosmology(sigma8=0.4), table[0], table) == pytest.approx(
        table[1] / 4, rel=0.01
    )


def test_threefry_is_jaxs():
    from jax.extend.random import threefry_2x32

    key, counters = np.array([7, 99], np.uint32), np.arange(6, dtype=np.uint32)
    found = noise.threefry(*key, counters[:3], counters[3:], np.uint32)
    np.testing.assert_array_equal(np.concatenate(found), threefry_2x32(key, counters))


def test_the_initial_field_has_the_linear_spectrum():
    setup = Setup(mesh=(64, 64, 64), cell=3.0, dtype="float64")
    simulation = ShardedSimulation(setup, "2x4")
    k, power = Diagnostics(simulation).power(
        simulation.put(1 + ThreadedSimulation(setup).linear_field())
    )
    ratio = (power / linear_power(setup.cosmology, k))[7:]
    assert ratio.mean() == pytest.approx(1, abs=0.02)
    assert ratio.std() < 0.05


def test_the_power_of_one_wave():
    simulation = ShardedSimulation(Setup(mesh=(8, 8, 8), cell=2.0, dtype="float64"), "2x4")
    wave = 5 * (1 + 0.1 * np.cos(2 * np.pi * np.arange(8) / 8)) * np.ones((8, 8, 1))
    # The first shell has 18 modes, two of which hold an amplitude of 0.05.
    assert Diagnostics(simulation).power(simulation.put(wave))[1] == pytest.approx(
        [16**3 * 2 * 0.05**2 / 18, 0, 0, 0]
    )


def test_forces_match_jaxpm_to_rounding():
    x = JAXPM["final_displacement"]
    known = plain.force(x)
    assert miss(known, JAXPM["final_force"]) < 1e-7  # The file holds float32.
    for pure_xla in (False, True):
        sharded = ShardedSimulation(LIKE_JAXPM, "2x4", halo=7, pure_xla=pure_xla)
        assert miss(jax.jit(sharded.force)(sharded.put(x)), known) < 1e-14
    for threads in (1, 5):
        assert miss(ThreadedSimulation(LIKE_JAXPM, threads).force(x), known) < 1e-14


def test_a_force_leaves_the_displacement_as_it_was_even_with_a_nan():
    x = np.zeros((4, 4, 4, 3), np.float32)
    x[0, 0, 0, 0] = np.nan
    assert np.isnan(ThreadedSimulation(Setup(mesh=(4, 4, 4), cell=1.0)).force(x)).all()
    assert np.count_nonzero(x) == 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_painting_gives_the_same_bits_on_any_number_of_threads(dtype):
    setup, random = Setup(mesh=(48, 6, 9), cell=2.0, dtype=dtype), np.random.default_rng(0)
    weights = random.random(setup.mesh)
    for reach in (0.9, 2, 3.7, 100):
        x = random.uniform(-reach, reach, (*setup.mesh, 3)).astype(dtype)
        alone = ThreadedSimulation(setup, 1).paint(x, weights)
        assert miss(alone, plain.paint(x.astype(float), weights)) < 10 * np.finfo(dtype).eps
        for threads in (2, 3, 7):
            np.testing.assert_array_equal(
                ThreadedSimulation(setup, threads).paint(x, weights), alone
            )


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"integrator": "tsit5", "rtol": 1e-6, "atol": 1e-6},
        {"integrator": "leapfrog", "steps": 120},
    ],
)
def test_whole_runs_match_jaxpm(changes):
    result = ThreadedSimulation(replace(LIKE_JAXPM, **changes)).run(JAXPM["initial_field"])
    assert miss(result.lpt_displacement, JAXPM["lpt_displacement"]) < 2e-4
    assert miss(result.displacement, JAXPM["final_displacement"]) < 1e-3
    assert result.accepted_steps == changes.get("steps", 48) or changes["integrator"] == "tsit5"


@pytest.mark.parametrize("integrator", ["bullfrog", "leapfrog"])
def test_second_order_in_the_step(integrator):
    setup = Setup(mesh=(8, 8, 8), cell=12.0, integrator=integrator, dtype="float64")
    coarse, medium, fine = (
        ThreadedSimulation(replace(setup, steps=n)).run().displacement for n in (16, 32, 64)
    )
    assert np.log2(miss(coarse, medium) / miss(medium, fine)) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(
    ("layout", "halo", "changes"),
    [("2x4", "auto", {}), ("8x1", 11, {"lpt_order": 1}), ("1x2", 9, {"integrator": "tsit5"})],
)
def test_one_seed_is_one_universe_on_every_layout_and_variant(layout, halo, changes):
    setup, weights = replace(SMALL, **changes), np.random.default_rng(0).random(SMALL.mesh)
    run, known = (
        compile_run(setup, layout, halo, weights=weights),
        ThreadedSimulation(setup, 3).run(None, weights),
    )
    found = run()
    assert int(found.escaped) == 0
    assert max(miss(ours, theirs) for ours, theirs in zip(found[:4], known[:4], strict=True)) < 1e-9
    assert (
        miss(
            found.density[0],
            plain.paint(plain.lpt_displacement(setup, known.initial_field), weights),
        )
        < 1e-12
    )
    assert found.displacement.sharding.shard_shape(found.displacement.shape)[:2] != setup.mesh[:2]
    collectives = Program(run.program.as_text()).collectives
    assert {c.kind for c in collectives} == {
        "all-to-all",
        "collective-permute",
        "all-reduce",
    }
    assert max(c.bytes for c in collectives if c.kind == "all-reduce") < 100


@pytest.mark.parametrize("scale", [0, 1])
def test_no_particle_reads_the_rows_of_a_wide_halo_that_get_no_force(scale, monkeypatch):
    """At rest, each particle sits on its cell and reads the next one with a share of zero."""
    field = scale * ThreadedSimulation(SMALL).linear_field()
    known, call_on_host = ThreadedSimulation(SMALL).run(field), numba_particles.call_on_host

    def with_spoilt_scratch(work, *arguments, **options):
        def spoilt(each, *arrays):
            arrays[-1].fill(np.nan)
            work(each, *arrays)

        return call_on_host(spoilt, *arguments, **options)

    monkeypatch.setattr(numba_particles, "call_on_host", with_spoilt_scratch)
    simulation = ShardedSimulation(SMALL, "2x2", halo=12)
    found = jax.jit(simulation.run)(simulation.put(field))
    np.testing.assert_allclose(found.displacement, known.displacement, atol=1e-9)


def test_a_snapshot_is_the_end_of_a_run_to_that_scale_factor():
    both = ThreadedSimulation(SMALL).run()
    first = ThreadedSimulation(
        replace(SMALL, snapshots=(0.45,), steps=int(SMALL.step_counts()[1]))
    ).run()
    assert miss(both.density[1], first.density[0]) < 1e-12


def test_the_needed_halo_is_exactly_enough_and_auto_widens_to_it(monkeypatch):
    monkeypatch.setattr(ShardedSimulation, "estimated_halo", lambda *_: -halo_search._MARGIN)
    known = compile_run(SMALL, "2x1")()
    needed = int(known.halo_needed)
    enough, short = (compile_run(SMALL, "2x1", halo)() for halo in (needed, needed - 1))
    assert miss(enough.density, known.density) < 1e-12
    assert int(enough.escaped) == 0 < int(short.escaped)
    assert miss(short.density, known.density) > 1e-6


def test_up_to_the_trusted_k_smoothing_costs_a_few_percent():
    """Against the run's own initial field, so that cosmic variance drops out."""
    setup = Setup(mesh=(48, 48, 48), cell=60.0, dtype="float64")
    result, simulation = ThreadedSimulation(setup).run(), ShardedSimulation(setup)
    diagnostics = Diagnostics(simulation)
    k, power = diagnostics.power(simulation.put(result.density[0]))
    deficit = 1 - power / diagnostics.power(simulation.put(1 + result.initial_field))[1]
    assert 0 < deficit[k <= setup.trusted_k].max() < 0.07
    assert deficit[k >= 2 * setup.trusted_k].min() > 0.1
    np.testing.assert_allclose(deficit[:4], 0.6 * (k[:4] * setup.cell) ** 2, rtol=0.25)


@pytest.mark.parametrize(
    ("particles", "weights"), [((16, 8, 9, 3), (9, 8, 16)), ((16, 8, 9, 2), ())]
)
def test_arrays_of_the_wrong_shape_never_reach_the_loops(particles, weights):
    with pytest.raises(TypeError, match="shape"):
        jax.jit(ShardedSimulation(SMALL).paint)(np.zeros(particles), np.ones(weights))
