"""Asking uv."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from scalesweep.identity.git import outside_a_hook
from scalesweep.masking.secrets import hosts_alone

_LONGEST_MESSAGE = 3000
_CHANGING_PACKAGES = ("PYTHONPATH", "UV_OVERRIDE", "UV_CONSTRAINT", "UV_EXCLUDE")
_A_BUILDS_ERROR = re.compile(
    r"^\s*(\S+:\d+:(\d+:)? (fatal )?error\b.*|\w+Error: .*)$", re.MULTILINE
)


class InstallFailure(Exception):
    """The message is that of the points which needed the environment."""


def uv(
    *arguments: str | Path, locks: Sequence[int] = (), variables: Mapping[str, str] | None = None
) -> str:
    plain = {"NO_COLOR": "1", "UV_NO_WRAP": "1", "UV_PYTHON_DOWNLOADS": "never"}
    shell = {name: text for name, text in os.environ.items() if name not in _CHANGING_PACKAGES}
    done = subprocess.run(
        [find_uv_bin(), *_only_the_users_settings(), *arguments],
        env=outside_a_hook(shell) | plain | dict(variables or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        pass_fds=locks,
    )
    if done.returncode:
        raise InstallFailure(_explain(hosts_alone(done.stderr)))
    return done.stdout


def _only_the_users_settings() -> list[str]:
    """A project's own may override a version, or ask for another uv. The user's name the index."""
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = [os.environ.get("UV_CONFIG_FILE", ""), f"{home}/uv/uv.toml", "/etc/uv/uv.toml"]
    file = next((each for each in files if Path(each).is_file()), None)
    return ["--config-file", file] if file and "UV_NO_CONFIG" not in os.environ else ["--no-config"]


def _explain(said: str) -> str:
    """The first line stands alone, in a table or on the terminal."""
    if error := _A_BUILDS_ERROR.search(said):
        return f"{error[1]}\n{said[-_LONGEST_MESSAGE:].strip()}"
    start = re.search(r"^\s*(×|error:)", said, re.MULTILINE)
    words = re.sub(r"[×╰├│─▶]", " ", said[start.start() if start else 0 :]).split()
    return " ".join(words)[:_LONGEST_MESSAGE]
