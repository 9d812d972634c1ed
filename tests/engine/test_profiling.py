"""Which of py-spy's samples count for a kernel."""

from scalesweep.engine.profiling import kernel_stacks


def test_only_what_the_clock_sees_is_in_a_profile():
    below_a_sample = {
        "run (k.py);sort (numpy.so)": 7,
        "wait (function/waiting.py);block (jax.py)": 2,
        "Sampler._reset (function/timing.py);refill (k.py)": 5,
        "add_this_process (worker/resource_usage.py);getrusage (libc.so.6)": 3,
        "barrier (runtimes/jax.py);sync (jax.py)": 4,
        "array_dealloc (numpy.so);free (libc.so.6)": 1,
    }
    lines = [f"main (start.py);_sample (timing.py);{s} {n}" for s, n in below_a_sample.items()]
    raw = "\n".join([*lines, "main (start.py);prepare (k.py) 50"])
    assert kernel_stacks(raw) == {"run (k.py);sort (numpy.so)": 7, "block (jax.py)": 2}
