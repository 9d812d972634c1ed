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
_BARE_WAIT = r"\bwait *(?=$|[;\n)&|])"
_MINDS_ITS_JOBS = re.compile(r"\b(p?kill(all)?|disown|coproc)\b|\bwait +[-%$\"\d]|[<>]\(")
"""Such a line ends its jobs or asks for their codes, or has a `$!` that `wait` passes over."""
_MINDS_CODES = re.compile(r"&&|\|\||\$\?|\b(if|while|until|set|trap|exit)\b|! ")
_LOOP = re.compile(r"\b(for|while|until)\b|\(\) *\{")
_WATCHED_COMMANDS = 30
_MAY_END_EARLY = re.compile(rf"{_PIPE}&?\s*(?!\s|(tee|cat|wc|sort|tail|uniq)\b)|\bmkfifo\b")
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
_CODES = "${PIPESTATUS[@]}"
_AN_EARLY_STAGE_FAILED = '*[1-9]*" "*'
"""The shell's pattern for those codes: one is not 0, and another follows it."""


def watching_pipes(script: str, notes: Path) -> str:
    """The script, unchanged, after traps that note a failed early stage or job.

    They cost each command 20 µs. So a loop loses them after some commands without a pipe or a job,
    and then only the line's last pipe is still seen.
    """
    notes.unlink(missing_ok=True)
    has_jobs = bool(re.search(_BARE_WAIT, script)) and not _MINDS_ITS_JOBS.search(script)
    if not (has_jobs or re.search(_PIPE, script)):
        return script
    file = shlex.quote(str(notes))
    write = _aside(f'echo "{_CODES}" >>{file}')
    note = f"case {_CODES} in {_AN_EARLY_STAGE_FAILED}) {write};; esac"
    each = [note]
    if _LOOP.search(script):
        count = "$((_unpiped = ${_unpiped-0} + 1))"
        each += [
            f'case {_CODES} in *" "*) {_aside("_unpiped=0")};; esac',
            f"case {count} in {_WATCHED_COMMANDS}) {_aside('trap - DEBUG RETURN')};; esac",
        ]
    start = _aside(f"_watched=$BASHPID _jobs= _job=${{!:-}}; trap {_quietly([note])} EXIT RETURN")
    each += [f"case ${{_watched-}} in $BASHPID) ;; *) {start};; esac"]
    each += _for_jobs(file) * has_jobs
    options = "set -T; " * bool(has_jobs or _IN_A_SUBSHELL.search(script))
    # A job's code is its last stage's, unless this is set. Such a line cannot tell that it is.
    if has_jobs and re.search(r"\bwait\W*$", script) and not _MINDS_CODES.search(script):
        options += "set -o pipefail; "
    return f"{options}trap {_quietly(each)} DEBUG; {script}"


def _for_jobs(file: str) -> list[str]:
    """A bare `wait` gives 0 whatever the jobs did. So each is asked first, as an early stage."""
    add = _aside('_job=$! _jobs="$_jobs $!" _unpiped=0')
    ask = _aside(f'for _each in $_jobs; do wait $_each || echo "$? 0" >>{file}; done; _jobs=')
    return [
        f'case ${{!:-}} in "$_job") ;; *) {add};; esac',
        f"case $BASH_COMMAND in wait) {ask};; esac",
    ]


def _aside(commands: str) -> str:
    """They leave `$_`, the last argument of the line's own last command, as it was."""
    return f'for _last in "$_"; do {commands}; : "$_last"; done'


def _quietly(commands: list[str]) -> str:
    """As a trap's argument, which `set -x` does not print."""
    return shlex.quote(f"{{ {'; '.join(commands)}; }} 2>&-")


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
