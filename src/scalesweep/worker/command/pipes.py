"""Stages of a pipe that failed, where the shell gives only the exit code of the last.

`pipefail` would change what a line does: `yes | head && next` would never reach `next`.
"""

import re
import shlex
import signal
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

_PIPE = r"(?<!\|)\|(?!\|)"
_SUBSTITUTION = r"\$\((?!\()|`|[<>]\("
_IN_A_SUBSHELL = re.compile(
    rf"{_SUBSTITUTION}|(\(|\{{\s|\bdo\b|\bthen\b)((?!\bdone\b|\bfi\b).)*{_PIPE}", re.DOTALL
)
_QUOTED_OR_A_JOBS_END = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|&&|&>|[<>|;]&|(&)""")
_MINDS_ITS_JOBS = re.compile(r"\$\{?!|kill\b|\bwait +-|\(\(|\[\[|<<|\s#")
"""Such a line ends its jobs or asks for their codes, or an `&` in it may mean something else."""
_LOOP = re.compile(r"\b(for|while|until)\b|\(\) *\{")
_WATCHED_COMMANDS, _WATCHED_IN_A_SCRIPT = 30, 300
_MAY_END_EARLY = re.compile(rf"{_PIPE}&?\s*(?!\s|(tee|cat|wc|sort|tail|uniq)\b)")
_CLOSED_PIPE = re.compile(
    r"(?i:\bbroken ?pipe)|\b(EPIPE|SIGPIPE|signal 13|status 141|Wrote only)\b"
)
"""Python, Rust, xargs and tar outlive a closed pipe, and end with an error that says this."""
_PYTHON_COULD_NOT_FLUSH = 120
_CRASH_WORDS = "Segmentation fault|Aborted|Bus error|Floating point exception|Illegal instruction"
_CRASH = re.compile(
    rf"^(?:.*: line \d+: +\d+ ({_CRASH_WORDS})|({_CRASH_WORDS})(?: \(core dumped\))?$)",
    re.MULTILINE,
)
"""What bash and dash print of a program that has crashed, before they go on with the next."""
_CRASH_CODES = {"S": 139, "A": 134, "B": 135, "F": 136, "I": 132}
"""By the first letter of those words."""
_A_CRASH_CODE = "13[24569]"
_CODES = "${PIPESTATUS[@]}"


def watching_pipes(script: str, notes: Path) -> str:
    """The script with traps that note the codes of a crash, and of an early stage that fails.

    They cost each command 20 µs. So a loop loses them after some commands without a pipe, and then
    only the line's last pipe is still seen.
    """
    notes.unlink(missing_ok=True)
    watched = _watching_jobs(script, notes)
    if not re.search(f"{_PIPE}|{_SUBSTITUTION}", script):
        return watched
    note = _noting(f'*[1-9]*" "*|*{_A_CRASH_CODE}', notes)
    traps = _traps(note, _WATCHED_COMMANDS if _LOOP.search(script) else None, " RETURN")
    # Without a trap for errors, a subshell gives way to its last program and notes nothing.
    inherited = "set -ET; trap : ERR; " * bool(_IN_A_SUBSHELL.search(script))
    return f"{inherited}{traps}; {watched}"


def watching_scripts(script: str, notes: Path, variables: Mapping[str, str]) -> str:
    """Any bash that it starts notes a crash in a pipe. Other codes are that script's own affair."""
    note = _noting(f'*{_A_CRASH_CODE}" "*', notes)
    own = shlex.quote(variables.get("BASH_ENV", ""))
    start_up = notes.with_suffix(".bash")
    start_up.write_text(f"[ ! -r {own} ] || . {own}\n{_traps(note, _WATCHED_IN_A_SCRIPT)}\n")
    return f"export BASH_ENV={shlex.quote(str(start_up))}; {script}"


def _watching_jobs(script: str, notes: Path) -> str:
    """A bare `wait` gives 0 whatever its jobs did, so each notes all its stages as early ones."""
    if not re.search(r"\bwait\b", script) or _MINDS_ITS_JOBS.search(script):
        return script
    note = _noting("*[1-9]*", notes, " 0")
    return _QUOTED_OR_A_JOBS_END.sub(
        lambda found: f" && {note} || {note} &" if found[1] else found[0], script
    )


def _noting(pattern: str, notes: Path, ending: str = "") -> str:
    file = shlex.quote(str(notes))
    return f'case {_CODES} in {pattern}) echo "{_CODES}{ending}" >>{file};; esac'


def _traps(note: str, most_without_a_pipe: int | None, returns: str = "") -> str:
    """`returns` is a further trap, for the end of a function."""

    def quietly(commands: list[str]) -> str:  # Or `set -x` would print them.
        return shlex.quote(f"{{ {'; '.join(commands)}; }} 2>&-")

    each = [note]
    if most_without_a_pipe:
        count = "$((_unpiped = ${_unpiped-0} + 1))"
        each += [
            f'case {_CODES} in *" "*) _unpiped=0;; esac',
            f"case {count} in {most_without_a_pipe}) trap - DEBUG{returns};; esac",
        ]
    at_the_end = f"trap {quietly([note])} EXIT{returns}"
    each += [f"case ${{_watched-}} in $BASHPID) ;; *) _watched=$BASHPID; {at_the_end};; esac"]
    return f"trap {quietly(each)} DEBUG"


def hidden_failure(script: str, notes: Path, allowed: Collection[int], printed: str) -> int | None:
    """The code of a crash, or of an early stage that failed while its reader went on and passed."""
    cut_off = {128 + signal.SIGPIPE}
    if _MAY_END_EARLY.search(script):
        cut_off |= set(range(128)) if _CLOSED_PIPE.search(printed) else {_PYTHON_COULD_NOT_FLUSH}
    pipes = []
    with suppress(FileNotFoundError):
        pipes = [list(map(int, line.split())) for line in notes.read_text().splitlines()]
    crashes = [code for codes in pipes for code in codes if code in _CRASH_CODES.values()]
    early = [code for *codes, last in pipes if last in allowed or not last for code in codes]
    return next((code for code in crashes + early if code not in {0, *allowed, *cut_off}), None)


def hidden_crash(printed: str, allowed: Collection[int]) -> int | None:
    """The code of a program that has crashed before the end of its line or script."""
    codes = (_CRASH_CODES["".join(words)[0]] for words in _CRASH.findall(printed))
    return next((code for code in codes if code not in allowed), None)
