"""What a suite comes to under several settings."""

from made_up import made_up_table, report_of, stored
from scalesweep.core.sweeps import BENCHMARK
from scalesweep.present.summary import summary_of
from scalesweep.present.words import Words


def test_ties_are_no_wins_and_bad_news_comes_first(tmp_path):
    new = {"tie": 0.999, "twin": 0.998, "lost": 1.2, "worst": 1.5, "won": 0.5}
    points = [({"benchmark": name, "variant": "old"}, 1.0) for name in [*new, "broken"]]
    points += [({"benchmark": name, "variant": "new"}, time) for name, time in new.items()]
    points.append(({"benchmark": "broken", "variant": "new"}, 0.1, {"status": "inaccurate"}))
    table = made_up_table(points, added={BENCHMARK: "benchmark"})
    answer = summary_of(Words(table)).answer
    assert answer.sentence == (
        "With variant=new, against variant=old: 1 wrong, 2 slower, 1 faster, 2 same."
    )
    assert answer.caveats[0].startswith("The largest loss is in worst, which takes 1.5× (")
    assert [(line.name, line.tone) for line in answer.lines] == [
        *[("broken", "bad"), ("worst", "poor"), ("lost", "poor"), ("won", "good")]
    ]
    assert "Each change with variant=new" in report_of(stored(tmp_path, [table])).read_text()
