"""Forecasts from frames whose times follow known laws."""

import re

import numpy as np
import pandas as pd
import pytest

import scalesweep

CORES = 2 ** np.arange(7)
LAWS = {
    "amdahl": lambda n, cores: 1e-4 * n * (0.02 + 1 / cores),
    "halo": lambda n, cores: 1e-4 * n / cores + 2e-4 * np.sqrt(n) * np.log2(2 * cores),
    "pairs": lambda n, cores: 1e-9 * n**2 / cores + 0.002 * cores,
    "sort": lambda n, cores: 1e-6 * n * np.log2(n) / cores + 0.05,
}


def frame(law, sizes=(1e6,), cores=CORES, noise=0.0, seed=0):
    table = pd.DataFrame([(n, p) for n in sizes for p in cores], columns=["n", "cores"])
    scatter = np.random.default_rng(seed).lognormal(0, noise, len(table))
    return table.assign(seconds=law(table["n"], table["cores"]) * scatter)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize(
    ("measured", "target"),
    [
        ({}, {"n": 1e6, "cores": 256}),
        ({"sizes": 1e4 * CORES, "cores": [4]}, {"n": 4e6, "cores": 4}),
        ({"sizes": [1e5, 2e5, 4e5, 8e5]}, {"n": 3e6, "cores": 256}),
    ],
)
def test_a_known_law_is_found_through_noise(name, measured, target):
    truth = LAWS[name](**target)
    tables = [frame(LAWS[name], **measured, noise=0.03, seed=seed) for seed in range(4)]
    guesses = [scalesweep.predict(table, **target) for table in tables]
    assert all(guess.low < truth < guess.high < 5 * guess.low for guess in guesses)
    assert np.median([guess.seconds for guess in guesses]) == pytest.approx(truth, rel=0.2)


@pytest.mark.parametrize("noise", [0, 0.005])
@pytest.mark.parametrize(
    "law",
    [
        lambda n, cores: 0.002 + 1 / cores,
        lambda n, cores: 0.01 + 1 / cores,
        lambda n, cores: 0.3 + 1 / cores,
        lambda n, cores: 0.01 * np.log2(2 * cores) + 1 / cores,
        lambda n, cores: 0.002 * cores + 1 / cores,
        lambda n, cores: cores**-0.8,
    ],
)
def test_points_that_follow_a_law_get_that_law(law, noise):
    tables = [frame(law, cores=CORES[:6], noise=noise, seed=seed) for seed in range(3)]
    guesses = [scalesweep.predict(table, cores=128).seconds for table in tables]
    assert np.median(guesses) == pytest.approx(law(1, 128), rel=0.05)


def test_the_law_is_given_in_symbols_with_its_own_factors():
    guess = scalesweep.predict(frame(LAWS["amdahl"], cores=8 * CORES), cores=2048)
    assert guess.law == "100/cores + 2"
    assert guess.core_hours == pytest.approx(2048 * guess.seconds / 3600)
    assert "reaches 4× in cores beyond the data" in str(guess)
    assert "efficiency drops under 70% beyond 32 cores" in str(guess)
    assert "Measuring cores=1024 would narrow the interval most" in str(guess)


def test_weak_scaling_stays_on_its_line():
    table = pd.DataFrame({"n": 1000 * CORES, "cores": CORES, "seconds": 10 + np.log2(CORES)})
    assert scalesweep.predict(table, n=512_000, cores=512).seconds == pytest.approx(19, rel=0.1)
    with pytest.raises(ValueError, match="only changed together"):
        scalesweep.predict(table, n=512_000, cores=8)


def test_the_interval_widens_with_the_distance_and_beyond_one_node():
    def span(table, cores):
        guess = scalesweep.predict(table, cores=cores)
        return guess.high / guess.low

    table = frame(LAWS["amdahl"])
    spans = [span(table, cores) for cores in (64, 128, 512, 4096)]
    assert spans == sorted(set(spans))
    spread = table.assign(nodes=np.maximum(1, CORES // 16))
    assert span(table.assign(nodes=1), 512) > 1.5 * span(spread, 512)


def test_a_last_point_that_was_not_foreseen_widens_the_interval():
    table = frame(LAWS["amdahl"])
    broken = table.assign(seconds=table["seconds"] * np.where(CORES == 64, 4, 1))
    usual, odd = (scalesweep.predict(each, cores=256) for each in (table, broken))
    assert odd.high / odd.low > 2 * usual.high / usual.low
    assert re.search(r"put the largest 7\d% too low", str(odd))


def test_the_points_that_a_refusal_names_are_enough():
    with pytest.raises(ValueError, match=r"cheapest points that would do are cores=8; cores=4\."):
        scalesweep.predict(frame(LAWS["amdahl"], cores=[16, 32]), cores=128)
    assert scalesweep.predict(frame(LAWS["amdahl"], cores=[4, 8, 16, 32]), cores=128).seconds > 0


def test_order_repeats_units_and_failed_rows_change_nothing():
    table = frame(LAWS["halo"], sizes=[1e5, 2e5, 4e5], noise=0.05).assign(status="ok")
    plain = scalesweep.predict(table, n=1e6, cores=128).seconds
    failed = table.assign(status="error", seconds=1e-9)
    untidy = pd.concat([table, failed, table]).sample(frac=1, random_state=0)
    untidy = untidy.assign(seconds=60 * untidy["seconds"]).rename(columns={"cores": " Cores"})
    assert scalesweep.predict(untidy, n=1e6, cores=128).seconds == pytest.approx(60 * plain)


def test_memory_follows_its_own_law():
    table = frame(LAWS["sort"], sizes=1e5 * CORES, cores=[1])
    guess = scalesweep.predict(table.assign(peak_memory_mb=50 + 24e-6 * table["n"]), n=1e8)
    assert guess.peak_memory_mb == pytest.approx(2450, rel=0.1)
    assert guess.peak_memory_mb_low < 2450 < guess.peak_memory_mb_high


def test_what_cannot_be_forecast_is_refused_with_its_cause():
    table = frame(LAWS["amdahl"])
    both = pd.concat([table.assign(solver="a"), table.assign(solver="b", seconds=1)])
    for given, target, cause in [
        (table, {"core": 8}, "Did you mean 'cores'"),
        (table, {"cores": 0}, "positive numbers"),
        (table.assign(seconds="1 s"), {"cores": 128}, "holds '1 s'"),
        (both, {"cores": 128}, "differ by solver"),
    ]:
        with pytest.raises(ValueError, match=cause):
            scalesweep.predict(given, **target)
    chosen = scalesweep.predict(both, cores=128, solver="a")
    assert chosen.seconds == scalesweep.predict(table, cores=128).seconds


FALLING = [410, 215, 118, 70]


@pytest.mark.parametrize(
    ("columns", "target", "cores"),
    [
        ({"nodes": CORES[:4], "threads": 128}, {"nodes": 32, "threads": 128}, 4096),
        ({"nodes": CORES[:4], "cores": 128 * CORES[:4]}, {"nodes": 32, "cores": 4096}, 4096),
        ({"mpi_ranks": CORES[:4], "omp_threads": 8}, {"mpi_ranks": 32}, 256),
        ({"ranks": CORES[:4], "threads_per_rank": 8}, {"ranks": 32}, 256),
        ({"gpus": CORES[:4], "cores": 16}, {"gpus": 32, "cores": 16}, None),
        ({"p": CORES[:4]}, {"p": 32}, 32),
    ],
)
def test_the_hardware_is_the_count_that_varies(columns, target, cores):
    guess = scalesweep.predict(columns | {"seconds": FALLING}, **target)
    assert guess.seconds == pytest.approx(
        scalesweep.predict({"cores": CORES[:4], "seconds": FALLING}, cores=32).seconds
    )
    assert guess.core_hours == (cores and pytest.approx(cores * guess.seconds / 3600))


def test_a_step_is_no_hardware_and_splits_are_not_mixed():
    steps = {"dx": 0.1 / CORES[:4], "seconds": CORES[:4] ** 3}
    assert scalesweep.predict(steps, dx=0.1 / 32).seconds == pytest.approx(32**3, rel=0.15)
    splits = pd.DataFrame([(r, t, 100 / r / t**0.8) for r in CORES[:4] for t in CORES[:3]])
    splits.columns = ["ranks", "threads", "seconds"]
    assert scalesweep.predict(splits, ranks=8, threads=1).seconds == pytest.approx(12.5, rel=0.01)
    with pytest.raises(ValueError, match="differ by threads"):
        scalesweep.predict(splits, ranks=32)


def test_exponential_growth_is_refused_and_a_short_weak_series_is_continued():
    with pytest.raises(ValueError, match="may be exponential"):
        scalesweep.predict({"level": range(3, 8), "seconds": 8.0 ** np.arange(5)}, level=9)
    weak = {"cores": [8, 16, 32], "n": [8000, 16000, 32000], "seconds": [10, 11, 12]}
    with pytest.raises(ValueError, match=r"would do are cores=4, n=4000\."):
        scalesweep.predict(weak, cores=128, n=128_000)


@pytest.mark.parametrize(("count", "noise"), [(4, 0.003), (5, 0.006), (6, 0.012)])
def test_few_points_that_follow_amdahls_law_get_it(count, noise):
    def law(n, cores):
        return 0.05 + 1 / cores

    target = 4 * CORES[count - 1]
    tables = [frame(law, cores=CORES[:count], noise=noise, seed=seed) for seed in range(10)]
    errors = [scalesweep.predict(t, cores=target).seconds / law(1, target) - 1 for t in tables]
    assert sum(abs(error) < 0.05 for error in errors) >= 9
