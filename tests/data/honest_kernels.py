"""Real libraries whose first call is slow, or whose rounding is large, through no fault."""

import functools
import math
import queue
import re
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np

from scalesweep import Trial

GENERATOR = np.random.default_rng(0)
DOUBLES, SINGLES = GENERATOR.random(10_007), GENERATOR.random(10**6, np.float32)
MATRIX = GENERATOR.random((60, 60))


def lazy_scipy():
    def run():
        import scipy.stats

        return scipy.stats.norm.cdf(0.0)

    return Trial(run, lambda: 0.5)


def lazy_pandas_in_a_cache():
    @functools.cache
    def pandas():
        import pandas

        return pandas

    return Trial(lambda: pandas().isna(1.0), lambda: False)


def lazy_constant():
    def run():
        import decimal

        return decimal.ROUND_HALF_EVEN

    return Trial(run)


def torch_start():
    import torch

    layer, batch = torch.nn.Conv2d(3, 8, 3), torch.ones(2, 3, 16, 16)
    return Trial(lambda: layer(batch).sum())


def torch_into_a_buffer():
    import torch

    values, out = torch.ones(8), torch.empty(8)
    return Trial(lambda: torch.add(values, 1, out=out), lambda: np.full(8, 2, np.float32))


def torch_training_step():
    import torch

    layer = torch.nn.Linear(16, 1)
    optimizer = torch.optim.Adam(layer.parameters())

    def run():
        optimizer.zero_grad()
        layer(torch.ones(4, 16)).square().sum().backward()
        optimizer.step()

    return Trial(run)


def scipy_fft_plan():
    import scipy.fft

    return Trial(lambda: scipy.fft.fft(DOUBLES), lambda: np.fft.fft(DOUBLES))


def own_fft_plan():
    values = DOUBLES[:128]
    plan = functools.cache(lambda n: np.exp(-2j * np.pi * np.outer(range(n), range(n)) / n))
    return Trial(lambda: plan(len(values)) @ values, lambda: np.fft.fft(values))


def own_window_in_a_dict():
    import scipy.signal

    values, windows = DOUBLES[:256], {}

    def run():
        if len(values) not in windows:
            windows[len(values)] = scipy.signal.windows.dpss(len(values), 3)
        return values * windows[len(values)]

    return Trial(run)


def single_fft():
    import scipy.fft

    return Trial(lambda: scipy.fft.rfft(SINGLES), lambda: np.fft.rfft(SINGLES.astype(float)))


def single_fft_of_a_tone():
    import scipy.fft

    tone = np.sin(np.add.outer(np.arange(256), 2 * np.arange(256)) * np.pi / 8).astype(np.float32)
    return Trial(lambda: scipy.fft.fft2(tone), lambda: np.fft.fft2(tone))


def single_sum():
    return Trial(lambda: float(SINGLES.sum()), lambda: math.fsum(SINGLES))


def single_product():
    matrix = GENERATOR.standard_normal((300, 300), np.float32)
    return Trial(lambda: matrix @ matrix, lambda: matrix.astype(float) @ matrix)


def single_laplacian():
    import scipy.ndimage

    wave = np.sin(np.arange(200) * np.pi / 10)
    field = np.outer(wave, wave).astype(np.float32)
    return Trial(
        lambda: scipy.ndimage.laplace(field), lambda: scipy.ndimage.laplace(field.astype(float))
    )


def fresh_output_buffer():
    values = np.ones(4_000_000)
    out = np.empty_like(values)
    return Trial(lambda: np.add(values, 1, out=out), lambda: values + 1)


def lazy_workspace():
    values, spaces = np.ones(4_000_000, np.int64), {}

    def run():
        if not spaces:
            spaces["out"] = np.empty_like(values)
        return np.add(values, 1, out=spaces["out"])

    return Trial(run)


def steps_in_place():
    field = DOUBLES.copy()

    def run():
        field[1:-1] += 0.1 * np.diff(field, 2)

    return Trial(run)


def sort_with_a_reset():
    values = DOUBLES.copy()
    return Trial(
        lambda: values.sort(kind="stable") or values,
        lambda: np.sort(DOUBLES),
        reset=lambda: np.copyto(values, DOUBLES),
    )


def dynamic_programming():
    @functools.cache
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    return Trial(lambda: fibonacci.cache_clear() or fibonacci(25), lambda: 75025)


def dict_lookup():
    table = {str(n): [n] for n in range(1000)}
    return Trial(lambda: table["500"], lambda: [500])


def lazy_vocabulary():
    vocabulary = functools.cache(lambda: {f"w{n}": n for n in range(100_000)})
    return Trial(lambda: [vocabulary()[word] for word in ("w1", "w500")], lambda: [1, 500])


def lazy_table():
    table = functools.cache(lambda: (grid := np.linspace(0, 10, 10**6), np.sin(grid)))
    return Trial(lambda: np.interp(2.5, *table()))


def solver_that_keeps_its_answer():
    matrix = 0.9 * MATRIX / MATRIX.sum(axis=1, keepdims=True)

    class Jacobi:
        def run(self):
            x = np.zeros(60)
            while not abs(matrix @ x + 1 - x).max() < 1e-12:
                x = matrix @ x + 1
            self.x = x
            return x

    return Trial(Jacobi().run, lambda: np.full(60, 10.0))


def centred_constant_column():
    from sklearn.preprocessing import StandardScaler

    table = GENERATOR.random((5000, 4))
    table[:, 2] = 1000.1
    scaler = StandardScaler(with_std=False)
    return Trial(lambda: scaler.fit_transform(table), lambda: table - table.T.copy().mean(axis=1))


def compiled_pattern():
    pattern = functools.cache(lambda: re.compile("|".join(f"w{n}x" for n in range(300))))
    return Trial(lambda: bool(pattern().match("w1x")), lambda: True)


def numba_compiles():
    import numba

    total = numba.njit(lambda values: values.sum())
    return Trial(lambda: total(DOUBLES), DOUBLES.sum)


def jax_compiles_in_a_cache():
    import jax

    compiled, values = functools.cache(lambda: jax.jit(lambda x: x + 1)), jax.numpy.ones(4)
    return Trial(lambda: compiled()(values), lambda: np.full(4, 2, np.float32))


def jax_with_constant_weights():
    import jax

    weights, values = jax.jit(lambda: jax.numpy.array([1.0, 2.0]) / 3), jax.numpy.ones((50, 2))
    return Trial(lambda: values @ weights(), lambda: np.ones(50, np.float32))


def jax_without_arguments():
    import jax

    return Trial(jax.jit(lambda: jax.random.normal(jax.random.key(0), (10_000,)).sum()))


def scikit_learn_refits():
    from sklearn.linear_model import Ridge

    model = Ridge()
    return Trial(lambda: model.fit(MATRIX, DOUBLES[:60]).coef_)


def pandas_groups():
    import pandas as pd

    frame = pd.DataFrame({"key": GENERATOR.integers(0, 9, len(DOUBLES)), "value": DOUBLES})
    return Trial(lambda: frame.groupby("key")["value"].sum())


def awaited_threads():
    pool = ThreadPoolExecutor(2)
    return Trial(lambda: sum(pool.map(np.sum, [DOUBLES] * 4)), lambda: 4 * DOUBLES.sum())


def threads_for_each_call():
    return Trial(lambda: sum(ThreadPoolExecutor(2).map(abs, [1, 2])), lambda: 3)


def awaited_processes():
    pool = ProcessPoolExecutor(2)
    return Trial(lambda: sum(pool.map(abs, [1, 2])), lambda: 3)


def donated_buffer():
    import jax

    double = jax.jit(lambda x, buffer: 2 * x, donate_argnums=1, keep_unused=True)
    values, state = jax.numpy.ones(10**6), {}

    def run():
        if not state:
            time.sleep(0.05)  # As the page faults of a large new buffer do.
            state["buffer"] = jax.numpy.zeros_like(values)
        state["buffer"] = double(values, state["buffer"])
        return state["buffer"]

    return Trial(run, lambda: np.full(10**6, 2, np.float32))


def views_of_a_workspace():
    @functools.cache
    def workspace():
        time.sleep(0.05)
        return np.empty(len(DOUBLES))

    def run():
        return np.sqrt(DOUBLES, out=workspace()).reshape(1, -1)[0]

    return Trial(run, lambda: DOUBLES**0.5)


def awaited_queue():
    def serve():
        while True:
            answers.put(tasks.get().sum())

    tasks, answers = queue.Queue(), queue.Queue()
    threading.Thread(target=serve, daemon=True).start()
    return Trial(lambda: tasks.put(DOUBLES) or answers.get(), DOUBLES.sum)


def prefetching_queue():
    def fetch():
        while True:
            batches.put(DOUBLES + 0)

    batches = queue.Queue(4)
    threading.Thread(target=fetch, daemon=True).start()
    return Trial(lambda: batches.get().sum(), DOUBLES.sum)


def prefetching_by_hand():
    def fetch():
        while room.acquire():
            batches.append(DOUBLES + 0)
            ready.release()

    def run():
        ready.acquire()
        room.release()
        return batches.pop(0).sum()

    batches, room, ready = [], threading.Semaphore(4), threading.Semaphore(0)
    threading.Thread(target=fetch, daemon=True).start()
    return Trial(run, lambda: time.sleep(0.05) or DOUBLES.sum())


def lambdified():
    import sympy

    x = sympy.Symbol("x")
    function = sympy.lambdify(x, sympy.sin(x) ** 2)
    return Trial(lambda: function(DOUBLES), lambda: np.sin(DOUBLES) ** 2)


def jax_with_a_folded_norm():
    import jax

    weights, values = jax.numpy.asarray(SINGLES[:100]), jax.numpy.ones((1000, 100))
    weighted = jax.jit(lambda values: values @ weights / weights.sum())
    return Trial(lambda: weighted(values), lambda: np.ones(1000, np.float32))


def sparse_product():
    import scipy.sparse

    matrix = scipy.sparse.csr_array(MATRIX)
    return Trial(lambda: (matrix @ matrix).toarray(), lambda: MATRIX @ MATRIX)


def prepare(case: str) -> Trial:
    return globals()[case]()
