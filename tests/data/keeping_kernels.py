"""Pairs of kernels, of which the one with `keeps` does some work only in its first call."""

import functools
import re
import time

import numpy as np

from scalesweep import Trial

GENERATOR = np.random.default_rng(0)
VALUES = GENERATOR.random(10_000)


def slowly(value):
    time.sleep(0.02)
    return value


def cached_and_summed(keeps):
    ordered = (functools.cache if keeps else functools.partial)(lambda: slowly(np.sort(VALUES)))
    return lambda: ordered()[:5].sum() + VALUES[0]


def in_a_dict_and_scaled(keeps):
    memo = {}

    def run():
        if not (keeps and memo):
            memo["ordered"] = slowly(np.sort(VALUES))
        return 2 * memo["ordered"]

    return run


def warm_start(keeps):
    from sklearn.linear_model import Lasso

    features = GENERATOR.normal(size=(400, 1)) + 0.2 * GENERATOR.normal(size=(400, 100))
    target = features @ GENERATOR.normal(size=100)
    model = Lasso(1e-3, warm_start=keeps, max_iter=10**5, tol=1e-5)
    return lambda: model.fit(features, target).intercept_ < 1e9


def fitted_forest(keeps):
    from sklearn.ensemble import RandomForestClassifier

    features = GENERATOR.random((1000, 10))
    forest = RandomForestClassifier(30, warm_start=keeps)
    return lambda: len(forest.fit(features, features[:, 0] > 0.5).classes_)


def cached_for_each_word(keeps):
    stem = (functools.cache if keeps else functools.partial)(
        lambda word: time.sleep(1e-4) or word[:2]
    )
    words = [f"w{n % 20}" for n in range(400)]
    return lambda: len(set(map(stem, words)))


def honest_pattern(keeps):
    pattern = "|".join(f"w{n}x+" for n in range(2000))
    return lambda: (None if keeps else re.purge()) or re.findall(pattern, "w1x")


def honest_plan(keeps):
    plan = (functools.cache if keeps else functools.partial)(lambda n: slowly(np.hanning(n)))
    return lambda: plan(len(VALUES)) @ VALUES


def honest_plan_in_a_dict(keeps):
    plans = {}

    def run():
        if not (keeps and plans):
            plans[len(VALUES)] = slowly(np.hanning(len(VALUES)))
        return plans[len(VALUES)] @ VALUES

    return run


def honest_shared_loader(keeps):
    load = functools.cache(lambda: slowly(list(range(1000))))
    return lambda: sum(load()) if keeps else slowly(sum(load()))


def honest_output_buffer(keeps):
    values, buffers = np.ones(5_000_000), {}

    def run():
        if not (keeps and buffers):
            buffers["out"] = slowly(np.empty_like(values))
        buffers["out"] = np.add(values, 1, out=buffers["out"])[:]
        return buffers["out"][0]

    return run


def honest_start_up(keeps):
    is_started = []

    def run():
        if not (keeps and is_started):
            is_started[:] = [slowly(True)]
        return VALUES.sum()

    return run


def prepare(case: str, variant: str = "plain") -> Trial:
    return Trial(globals()[case](variant == "keeps"))
