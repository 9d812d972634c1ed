"""Kernels whose later calls show a time that is not real. Each function is one."""

import functools
import io
import multiprocessing
import pickle
import queue
import random
import threading
import time
import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scalesweep import Trial

MEMO = {}


def work(value=12345.5):
    time.sleep(0.01)
    return value


def cached():
    return Trial(functools.cache(work), lambda: 12345.5)


def cached_by_expected():
    remembered = functools.lru_cache(8)(lambda: work(1))
    return Trial(remembered, remembered)


def cached_by_a_warm_up():
    remembered = functools.cache(work)
    remembered()
    return Trial(lambda: remembered() + 1)


def cached_though_quick():
    return Trial(functools.cache(lambda: sum(range(3000))))


def in_a_global_dict():
    return Trial(lambda: MEMO["answer"] if MEMO else MEMO.setdefault("answer", work()))


def in_a_dict_by_a_warm_up():
    trial = in_a_global_dict()
    trial.run()
    return trial


def in_an_attribute():
    class Solver:
        @functools.cached_property
        def solution(self):
            return [work()] * 5

    solver = Solver()
    return Trial(lambda: solver.solution)


def in_a_slot_or_a_class():
    class Solver:
        __slots__ = ("own",)
        shared = None

        def run(self):
            if Solver.shared is None:
                Solver.shared = self.own = work()
            return self.own

    return Trial(Solver().run)


def spent_generator():
    squares = (n * n for n in range(100_000))
    return Trial(lambda: deque(squares, maxlen=0) is not None)


def read_to_its_end():
    file = io.BytesIO(random.randbytes(1_000_000))
    return Trial(lambda: len(zlib.compress(file.read())))


def by_content_and_copied():
    import numpy as np

    values, memo = np.random.default_rng(0).random(20_000), {}

    def run():
        if (key := values.tobytes()) not in memo:
            memo[key] = work(np.sort(values))
        return memo[key].copy()

    return Trial(run, lambda: np.sort(values))


def despite_a_reset():
    return Trial(functools.cache(work), reset=int)


def sorted_list():
    values = random.Random(0).sample(range(10**6), 20_000)
    return Trial(lambda: values.sort() or values[0])


def sorted_array():
    import numpy as np

    values = np.random.default_rng(0).random(100_000)
    return Trial(lambda: values.sort(kind="stable") or values, lambda: np.sort(values))


def rebound():
    values = random.Random(0).sample(range(10**6), 20_000)

    def run():
        nonlocal values
        values = sorted(values)

    return Trial(run)


def drained():
    tasks = deque(range(3))

    def run():
        while tasks:
            work(tasks.pop())

    return Trial(run)


def on_disk():
    def run():
        if not (path := Path("memo.pickle")).exists():
            path.write_bytes(pickle.dumps([work() for _ in range(10)]))
        return pickle.loads(path.read_bytes())

    return Trial(run)


def piling_up():
    calls = []
    return Trial(lambda: time.sleep(1e-3), seconds=lambda _: calls.append(1) or 1e-6 * len(calls))


def in_a_thread():
    return Trial(lambda: time.sleep(0.002) or threading.Timer(0.1, int).start())


def in_a_pool_of_threads():
    pool = ThreadPoolExecutor(1)
    pool.submit(int).result()
    return Trial(lambda: time.sleep(0.002) or bool(pool.submit(time.sleep, 0.05)))


def in_a_pool_of_processes():
    pool = multiprocessing.get_context("fork").Pool(1)
    return Trial(lambda: time.sleep(0.002) or bool(pool.apply_async(time.sleep, [0.05])))


def behind_a_queue(kind=queue.Queue):
    def serve():
        while True:
            time.sleep(tasks.get() * 0.05)

    tasks = kind()
    threading.Thread(target=serve, daemon=True).start()
    return Trial(lambda: time.sleep(0.002) or tasks.put(1))


def behind_a_simple_queue():
    return behind_a_queue(queue.SimpleQueue)


def in_sympys_cache():
    import sympy

    power = (sum(sympy.symbols("x y")) + 1) ** 12
    return Trial(lambda: len(sympy.expand(power).args), lambda: 91)


def summed_duplicates():
    import numpy as np
    import scipy.sparse

    places = np.random.default_rng(0).integers(0, 100, (2, 50_000))
    matrix = scipy.sparse.coo_array((np.ones(50_000), tuple(places)))
    return Trial(lambda: matrix.sum_duplicates() or matrix.nnz)


def emptied_graph():
    graph = {node: dict.fromkeys(range(20)) for node in range(20_000)}

    def run():
        for neighbours in graph.values():
            while neighbours:
                neighbours.popitem()

    return Trial(run)


def in_an_index():
    import numpy as np
    import pandas as pd

    index = pd.Index(np.random.default_rng(0).permutation(10**5))
    return Trial(lambda: index.is_unique, lambda: True)


def partly_folded():
    import jax
    import jax.numpy as jnp

    values, scale = jax.random.normal(jax.random.key(0), (20_000,)), jnp.float32(2)
    jitted = jax.jit(lambda scale: jnp.sort(values) * scale)
    return Trial(lambda: jitted(scale))


def folded(warms_up=False):
    import jax
    import jax.numpy as jnp

    values = jnp.arange(2000.0)[::-1]
    jitted = jax.jit(lambda: (jnp.sort(values)[-1], values.sum()))
    if warms_up:
        jitted()
    return Trial(lambda: jitted()[0])


def folded_by_a_warm_up():
    return folded(warms_up=True)


def prepare(case: str) -> Trial:
    return globals()[case]()
