from types import SimpleNamespace

import pytest

from made_up import made_up_table
from scalesweep.present.view import SweepView
from scalesweep.studies import gpe_report


@pytest.mark.parametrize(
    ("times", "said"),
    [
        (
            {120: 1, 127: 2.4, 128: 1.2},
            "shape=127x127 takes about 2× as long as the larger 128x128.",
        ),
        ({127: 1.3, 128: 1.2}, None),
        ({117: 2.4, 128: 1.2}, None),
        ({120: 1, 127: 2.4, 256: 1.2}, None),
    ],
)
def test_a_prime_is_blamed_only_beside_a_faster_neighbour(times, said):
    clocks = {"metrics": {"step_device_seconds": "none"}}
    points = [({"shape": [n, n]}, time, clocks) for n, time in times.items()]
    found = gpe_report.findings(SweepView(made_up_table(points), {}))
    assert [text.partition(": ")[2] for text, _ in found] == [said] * bool(said)


@pytest.mark.parametrize(("enqueue", "count"), [(0.002, 1), (0.0099, 0)])
def test_a_clock_is_said_to_mislead_only_if_it_does(enqueue, count):
    point = {"status": "ok", "id": "a", "variant": "tuned", "shape": "32x32", "steps": None}
    point |= {"seconds": 1, "steps_per_second": 100}
    point |= {"step_enqueue_seconds": enqueue, "step_device_seconds": 0.01}
    found = gpe_report.findings(SimpleNamespace(points=[point], varying=[]))
    assert ["enqueued in 2 ms but takes 10 ms" in text for text, _ in found] == [True] * count
