"""Stages of a pipe that failed, where the shell gives only the exit code of the last.

`pipefail` would change what a line does: `yes | head && next` would never reach `next`.
"""

import re
import shlex
import signal
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_PIPE = r"(?<!\|)\|(?!\|)"
_IN_A_SUBSHELL = re.compile(
    rf"(\(|`|\{{\s|\bdo\b|\bthen\b)((?!\bdone\b|\bfi\b).)*{_PIPE}", re.DOTALL
)
_LOOP = re.compile(r"\b(for|while|until)\b|\(\) *\{")
_WATCHED_COMMANDS = 30
_MAY_END_EARLY = re.compile(rf"{_PIPE}&?\s*(?!\s|(tee|cat|wc|sort|tail|uniq)\b)")
_CLOSED_PIPE = re.compile(
    r"(?i:\bbroken ?pipe)|\b(EPIPE|SIGPIPE|signal 13|status 141|Wrote only)\b"
)
"""Python, Rust, xargs and tar outlive a closed pipe, and end with an error that says this."""
_PYTHON_COULD_NOT_FLUSH = 120
_CRASH = re.compile(
    r"^.*: line \d+: +\d+ (Segmentation fault|Aborted|Bus error|Floating point exception|"
    r"Illegal instruction)",
    re.MULTILINE,
)
"""What bash prints of a program that has crashed, before it goes on with the next."""
_SIGNALS = {"S": 11, "A": 6, "B": 7, "F": 8, "I": 4}
"""By the first letter of those words. Windows has no name for one of them."""


def watching_pipes(script: str, notes: Path) -> str:
    """The script with traps that note the codes of each pipe in which an early stage fails.

    They cost each command 20 µs. So a loop loses them after some commands without a pipe, and then
    only the line's last pipe is still seen.
    """
    notes.unlink(missing_ok=True)
    if not re.search(_PIPE, script):
        return script
    codes = "${PIPESTATUS[@]}"
    note = f'case {codes} in *[1-9]*" "*) echo "{codes}" >>{shlex.quote(str(notes))};; esac'
    each = [note]
    if _LOOP.search(script):
        count = "$((_unpiped = ${_unpiped-0} + 1))"
        each += [
            f'case {codes} in *" "*) _unpiped=0;; esac',
            f"case {count} in {_WATCHED_COMMANDS}) trap - DEBUG RETURN;; esac",
        ]
    at_the_end = f"trap {shlex.quote(note)} EXIT RETURN"
    each += [f"case ${{_watched-}} in $BASHPID) ;; *) _watched=$BASHPID; {at_the_end};; esac"]
    inherited = "set -T; " * bool(_IN_A_SUBSHELL.search(script))
    return f"{inherited}trap {shlex.quote('; '.join(each))} DEBUG; {script}"


def hidden_failure(script: str, notes: Path, allowed: Collection[int], printed: str) -> int | None:
    """The code of the first such stage, unless its reader had ended or the line saw a failure."""
    cut_off = {128 + signal.SIGPIPE}
    if _MAY_END_EARLY.search(script):
        cut_off |= set(range(128)) if _CLOSED_PIPE.search(printed) else {_PYTHON_COULD_NOT_FLUSH}
    with suppress(FileNotFoundError):
        for line in notes.read_text().splitlines():
            *earlier, last = map(int, line.split())
            for code in earlier if last in allowed or not last else ():
                if code and code not in allowed and code not in cut_off:
                    return code
    return None


def hidden_crash(printed: str, allowed: Collection[int]) -> int | None:
    """The code of a program that has crashed before the end of its line or script."""
    for said in _CRASH.findall(printed):
        if (code := 128 + _SIGNALS[said[0]]) not in allowed:
            return code
    return None
