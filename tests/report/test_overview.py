"""The table that a run ends with."""

from made_up import made_up_table, stored
from projects import Project
from scalesweep.present.terminal import OverviewRow, overview_text


def test_no_sweep_is_dropped_and_a_wrong_answer_comes_first(tmp_path, monkeypatch):
    monkeypatch.setattr("scalesweep.present.drawing.pictures", lambda *_: [])
    points = [({"variant": "a"}, 2), ({"variant": "b"}, 1)]
    tables = [made_up_table(points, f"s{number}") for number in range(14)]
    tables.append(made_up_table([*points, ({"variant": "c"}, 0.1, {"error": 1})], "last"))
    stored(tmp_path / "results", tables)
    rows = [line.split() for line in Project(tmp_path).cli("report").splitlines()[-15:]]
    assert [row[0] for row in rows] == ["last", *(f"s{number}" for number in range(14))]
    assert " ".join(rows[0]) == "last b 1 s, 2× as fast as a ratio ±1% 1 wrong"


def test_a_narrow_terminal_loses_no_word():
    cells = {"sweep": "s", "use": "one two three " * 4, "gain": "four five " * 6}
    row = OverviewRow(**cells, sureness="±1%", warning="", remark="", is_bad_news=False)
    text = overview_text([row], 60)
    assert max(map(len, text.splitlines())) <= 60
    assert sorted(text.split()[5:]) == sorted(" ".join(row.cells).split())
