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
_CLOSED_PIPE = re.compile(r"Broken ?pipe|EPIPE", re.IGNORECASE)
"""Python, Rust and Java ignore SIGPIPE, and end with an error that says this."""


def watching_pipes(script: str, notes: Path) -> str:
    """The script with traps that note the codes of each pipe in which an early stage fails.

    They cost each command a few microseconds, so a loop in a subshell gets them only if it must.
    """
    notes.unlink(missing_ok=True)
    if not re.search(_PIPE, script):
        return script
    codes = "${PIPESTATUS[@]}"
    note = f'case {codes} in *[1-9]*" "*) echo "{codes}" >>{shlex.quote(str(notes))};; esac'
    at_the_end = f"trap {shlex.quote(note)} EXIT RETURN"
    each = f"{note}; case ${{_watched-}} in $BASHPID) ;; *) _watched=$BASHPID; {at_the_end};; esac"
    inherited = "set -T; " * bool(_IN_A_SUBSHELL.search(script))
    return f"{inherited}trap {shlex.quote(each)} DEBUG; {script}"


def hidden_failure(notes: Path, allowed: Collection[int], printed: str) -> int | None:
    """The code of the first such stage, unless its reader had ended or the line saw a failure."""
    with suppress(FileNotFoundError):
        for line in notes.read_text().splitlines():
            *earlier, last = map(int, line.split())
            for code in earlier if last in allowed or not last else ():
                is_cut_off = code == 128 + signal.SIGPIPE or (
                    code < 128 and _CLOSED_PIPE.search(printed)
                )
                if code and code not in allowed and not is_cut_off:
                    return code
    return None
