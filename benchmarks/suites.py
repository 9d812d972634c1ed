"""`scalesweep compare --against` beside `asv continuous`, on one suite of 50 benchmarks.

Five of them do 15% more work in the new commit. Each tool starts from a fresh clone, with its own
defaults, and builds both commits.

envs/run --peers python benchmarks/suites.py [TIMES]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KINDS = {
    "digest": "hashlib.sha256(TEXT).digest()",
    "compress": "zlib.compress(TEXT[:4000])",
    "sort": "sorted(NUMBERS)",
    "dump": "json.dumps(RECORD)",
    "parse": "json.loads(DUMPED)",
    "search": "WORD.findall(SENTENCE)",
    "count": "collections.Counter(NUMBERS)",
    "format": "[f'{x:.3f}' for x in NUMBERS]",
    "square": "sum(x * x for x in NUMBERS)",
    "clone": "copy.deepcopy(RECORD)",
}
SIZES = (20, 40, 60, 100, 200)
PLANTED = {("digest", 20), ("sort", 40), ("parse", 60), ("format", 100), ("clone", 200)}
DATA = """
import collections, copy, hashlib, json, random, re, zlib

NUMBERS = [random.Random(seed).random() for seed in range(200)]
RECORD = {str(key): [key, "value", {"x": 1.5}] for key in range(10)}
DUMPED, WORD, SENTENCE = json.dumps(RECORD), re.compile("[a-z]+"), "some words in a row " * 40
TEXT = repr(NUMBERS).encode() * 4
"""
WORK = """
def {kind}(size):
    for _ in range(size + 3 * size // 20 * (size in {slowed})):
        {line}
"""
BENCHMARK = """
def time_{kind}(size):
    planted.{kind}(size)

time_{kind}.params = {sizes}
"""
FILES = {
    "benchmarks/__init__.py": "",
    "benchmarks/all.py": "import planted\n"
    + "".join(BENCHMARK.format(kind=kind, sizes=list(SIZES)) for kind in KINDS),
    "pyproject.toml": '[project]\nname = "planted"\nversion = "1"\n',
    "asv.conf.json": json.dumps(
        {"version": 1, "project": "planted", "repo": ".", "branches": ["main"]}
        | {"environment_type": "virtualenv"}
    ),
}
ASV = "asv machine --yes && asv continuous main~1 main"
OURS = "scalesweep compare --against main~1"
FLAGGED = {ASV: r"^\| \+ .*time_(\w+)\((\d+)\)", OURS: r"time_(\w+)\((\d+)\) +slower"}
CALLED_FASTER = {ASV: r"^\| - ", OURS: r"\) +faster"}


def library(planted: set[tuple[str, int]]) -> str:
    return DATA + "".join(
        WORK.format(kind=kind, line=line, slowed=tuple(n for k, n in planted if k == kind) or (0,))
        for kind, line in KINDS.items()
    )


def make_repository(folder: Path) -> None:
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for planted in (set(), PLANTED):
        for name, text in (FILES | {"src/planted/__init__.py": library(planted)}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for step in ("init --initial-branch=main", "add --all", "commit --message=work"):
            subprocess.run(
                ["git", *who, *step.split()], cwd=folder, check=True, capture_output=True
            )


def trial(line: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        make_repository(Path(folder))
        started = time.monotonic()
        said = subprocess.run(line, shell=True, cwd=folder, text=True, capture_output=True).stdout
        seconds = time.monotonic() - started
    flagged = {(kind, int(size)) for kind, size in re.findall(FLAGGED[line], said, re.MULTILINE)}
    false_alarms = len(flagged - PLANTED) + len(re.findall(CALLED_FASTER[line], said, re.MULTILINE))
    return f"found {len(flagged & PLANTED)} of 5, {false_alarms} false alarms, {seconds:.0f} s"


if __name__ == "__main__":
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        for tool in (ASV, OURS):
            print(f"{tool.split()[0]}: {trial(tool)}", flush=True)
