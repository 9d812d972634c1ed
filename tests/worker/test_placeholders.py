"""Values in shell lines, held against the real shell."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalesweep.core.placeholders import fill_line

TEXTS = st.text("a1 '\"$`\\;&|<>(){}*#=\n-", max_size=8)


def printed(line, **values):
    script = fill_line(line, values)
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "line",
    [
        "printf '[%s]' x{v}x",
        "printf '[%s]' 'x{v}x'",
        'printf "[%s]" "x{v}x"',
        'printf "[%s]" "$(printf %s x{v}x)"',
        "# it's a comment\nprintf '[%s]' x{v}x",
        "printf '[%s]' \"$(cat <<END\nx{v}x\nEND\n)\"",
        "cat >/dev/null <<'END'\nit's\nEND\nprintf '[%s]' \"$none\"x{v}x",
    ],
)
@given(value=TEXTS)
def test_a_value_is_one_word_and_never_syntax(line, value):
    assert printed(line, v=value) == f"[x{value}x]"


def test_words_lists_and_braces_that_stay():
    values = {"flags": "-O3 -DA='b c'", "sizes": [1, 2], "none": "", "n": 2, "on": True}
    line = (
        "printf '[%s]' {flags:words} {sizes} {none} {none:words} {on} $(( {n} * 2 )) ${n:-x} {a,b}"
    )
    assert printed(line, **values) == "[-O3][-DA=b c][1][2][][true][4][x][a][b]"
    assert printed("echo 5 | awk '{print $1 * {n}}'", n=2) == "10\n"
    assert printed("x=a; echo $x{n} {n}>&1", n=2) == "a2 2\n"
