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
