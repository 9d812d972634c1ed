"""`scalesweep.race` in a real Jupyter kernel."""

import time

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from support import clean_environment

pytestmark = pytest.mark.system

DEFINITIONS = """
import jax, numba, numpy as np, scalesweep

jax.config.update("jax_enable_x64", True)
scale, rng = 3.0, np.random.default_rng()
weights = jax.numpy.ones(1)

def loop(x):
    return sum(scale * value for value in x)

@numba.njit
def compiled(x):
    return scale * x.sum()

@jax.jit
def traced(x):
    return scale * x.sum() * weights[0]

rivals = [loop, compiled, traced, lambda x: x.sum()]
result = scalesweep.race(rivals, setup=lambda n: rng.random(n), grid={"n": [20_000]})
result
"""


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "temporary").mkdir()
    environment = clean_environment(TMPDIR=str(tmp_path / "temporary"))
    manager, client = start_new_kernel(cwd=tmp_path, env=environment)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def shown_by(client, code):
    messages = []
    reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)
    assert reply["content"]["status"] == "ok", reply["content"]
    return next(m["content"]["data"] for m in messages if m["msg_type"] == "execute_result")


def test_functions_of_a_notebook_are_raced_and_shown(kernel):
    _, client = kernel
    shown = shown_by(client, DEFINITIONS)
    assert "<table>" in shown["text/html"]
    assert "data:image/png;base64,iVBOR" in shown["text/html"]
    statuses = shown_by(client, "' '.join(result.table['status'])")["text/plain"]
    assert statuses == "'ok ok ok inaccurate'", shown["text/plain"]
    assert shown_by(client, "result.best")["text/plain"] in ("'compiled'", "'traced'")
    assert "image/png" in shown_by(client, "result.figure()")


def test_an_interrupt_leaves_no_process_and_the_kernel_where_it_was(kernel, tmp_path):
    manager, client = kernel
    hang = "lambda: (os.mkdir('started'), os.system('sleep 100'))"
    request = client.execute(f"import os, scalesweep; scalesweep.race([int, {hang}])")
    deadline = time.monotonic() + 60
    while not (tmp_path / "started").exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    started = psutil.Process(manager.provisioner.pid).children(recursive=True)
    manager.interrupt_kernel()
    while (reply := client.get_shell_msg(timeout=60))["parent_header"]["msg_id"] != request:
        pass  # A kernel that was slow to start has answered several greetings.
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert started
    assert not psutil.wait_procs(started, timeout=5)[1]
    time.sleep(0.5)  # After an error, a kernel drops the requests that follow at once.
    assert shown_by(client, "os.getcwd()")["text/plain"] == repr(str(tmp_path))
    assert not list((tmp_path / "temporary").glob("scalesweep*"))
