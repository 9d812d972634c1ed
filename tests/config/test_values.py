"""Parameters' names and values, from the config to what `prepare` gets."""

import datetime
import enum
import json
import math
import sys
from pathlib import Path
from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from in_process import answer_of
from made_up import made_up_table
from scalesweep.config.errors import ConfigError
from scalesweep.config.reading import read_file
from scalesweep.core.values import as_json, coerce, revived
from scalesweep.engine.planning.answers import Shape

PRELUDE = """
import datetime, enum, math
from typing import Annotated, Any, Literal
from pydantic import Field
import numpy as np

class Order(enum.Enum):
    LOW = 2
    HIGH = 4
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))


def read(text):
    Path("c.yaml").write_text(text)
    return read_file(Path("c.yaml"))


def answer(signature, sweep="{}"):
    Path("named.py").write_text(f"{PRELUDE}\ndef prepare({signature}): ...")
    return answer_of("named.py", Shape(**read(sweep)))


@pytest.mark.parametrize(
    ("signature", "sweep", "values"),
    [
        ("x: Order = Order.LOW", "grid: {x: [2, high]}", [2, 4]),
        ("x=Order.HIGH", "{}", [4]),
        ("x: float = math.inf", "{}", [math.inf]),
        ("x: float = 1", "grid: {x: [inf, -.inf]}", [math.inf, -math.inf]),
        ("x=np.float32(0.5)", "grid: {x: [1]}", [1.0]),
        ("x: int = np.int64(3)", "{}", [3]),
        ("x", """grid: {x: ["007", 007, '1e3', inf]}""", ["007", 7, "1e3", "inf"]),
        ("x: int | str", 'grid: {x: ["007", 007]}', ["007", 7]),
        ("x: int", 'grid: {x: ["007"]}', [7]),
        ("x=('007', 1)", "{}", [["007", 1]]),
        ("x", "grid: {x: [true, 1]}", [True, 1]),
        ("x: bool | int", "grid: {x: [true, 1]}", [True, 1]),
        ("x: Literal[True, 1]", "grid: {x: [1, true]}", [1, True]),
        ("x", "{grid: {x: [true, 1]}, exclude: [{x: 1}]}", [True]),
    ],
)
def test_a_value_is_what_was_meant(signature, sweep, values):
    found = [point.parameters["x"] for point in answer(signature, sweep).combinations]
    assert repr(found) == repr(values)


ORDINARY = [
    *(bool, int, float, str, Any, bool | None, int | float, list[int], tuple[int, float], dict),
    *(tuple[int, ...], dict[str, bool], list[tuple[int, ...]] | None, Literal["a", 1], int | str),
]
TYPED = st.recursive(
    st.sampled_from(["1", "0", "2.5", "yes", "Off", "none", "a", "2x3", 1, 0.0, 2, True, None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner),
    max_leaves=3,
)


@settings(max_examples=500)
@given(st.sampled_from(ORDINARY), TYPED)
def test_an_ordinary_type_is_read_without_pydantic_as_with_it(annotation, typed):
    adapter = TypeAdapter(annotation)
    try:
        value = coerce(typed, annotation)
    except ValueError as error:
        if annotation is bool:
            with pytest.raises(ValidationError, match=str(error)):
                adapter.validate_python(typed)
        return
    stored = json.loads(json.dumps(as_json(value)))
    assert repr(adapter.validate_python(value)) == repr(value)
    assert stored == adapter.dump_python(value, mode="json")
    assert revived(stored, annotation) == adapter.validate_python(stored)


def test_only_null_is_revived_as_none():
    pre = enum.Enum("Pre", {"NONE": "none"})
    assert revived("none", pre | None) is pre.NONE
    assert revived(None, pre | None) is None
    assert revived(["none", None], tuple[Literal["none"] | None, ...]) == ("none", None)
    assert revived(["README.md"], tuple[Path | str, ...]) == ("README.md",)


def test_a_default_that_cannot_be_stored_is_named():
    with pytest.raises(ConfigError, match="Unable to serialize unknown type"):
        answer("op=math.sin")


def test_any_other_type_is_left_to_pydantic():
    signature = "x: Annotated[int, Field(ge=2)] = 2, day: datetime.date = datetime.date(2026, 1, 2)"
    (point,) = answer(signature).combinations
    assert revived(point.parameters["day"], datetime.date) == datetime.date(2026, 1, 2)
    with pytest.raises(ConfigError, match="greater than or equal to 2"):
        answer(signature, "fixed: {x: 1}")


def test_values_that_look_alike_get_cells_of_their_own():
    table = made_up_table([({"x": value}, 1) for value in (True, 1, "1")])
    assert [result["x"] for result in table.results] == ["true", "1", '"1"']


@pytest.mark.parametrize(
    ("signature", "sweep", "roles"),
    [
        ("layout='1x1'", "{}", {"layout", "platform", "processes"}),
        ("layout: str", "grid: {layout: [2x4]}", {"layout", "platform", "processes"}),
        ("layout='2x2', platform='arm'", "{}", {"layout", "processes"}),
        ("platform: Literal['cpu', 'gpu'] = 'cpu'", "{}", {"platform"}),
        ("processes: int = 4", "{}", set()),
        ("layout: Literal['aos', 'soa'] = 'aos', processes=2", "{}", set()),
        ("layout: str", "grid: {layout: [rows, columns]}", set()),
        ("layout: str | None = None", "{}", set()),
        ("layout: int = 1", "{}", set()),
        ("platform='cpu'", "grid: {platform: [cpu, fpga]}", set()),
    ],
)
def test_a_name_is_the_engines_only_with_its_kind_of_value(signature, sweep, roles):
    found = answer(signature, sweep)
    assert {
        name
        for name in ("layout", "platform", "processes")
        if getattr(found.description.roles, name)
    } == roles
    assert found.description.roles.allocation(found.combinations[0].parameters).processes == 1


def doubling(opening, closing):
    lines = [f"a{n + 1}: &a{n + 1} {opening}*a{n}, b: *a{n}{closing}" for n in range(25)]
    return "\n".join(["a0: &a0 [1, 2]", *lines]).replace(
        ", b: ", ", " if opening == "[" else ", b: "
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (doubling("[", "]"), "more than 100,000 values"),
        (doubling("{a: ", "}"), "more than 100,000 values"),
        ("a: &a {b: [*a]}", r"alias \*a is inside"),
        ("a: " + "[" * 5000 + "]" * 5000, "more than 30 deep"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40)), "30 deep"),
    ],
    ids=range(5),
)
def test_a_config_past_a_limit_is_refused(text, words):
    with pytest.raises(ConfigError, match=words):
        read(text)


def test_ordinary_aliases_work():
    assert read("a: &a {x: [1]}\nb: {<<: *a, y: 2}")["b"] == {"x": ["1"], "y": "2"}
