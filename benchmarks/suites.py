"""`scalesweep compare --against` beside `asv continuous`, on two suites.

In each, five benchmarks do 15% more work in the new commit. All 50 of the first are timed. The
commit reaches ten of the second's 200. Each tool starts from a fresh clone, with its own defaults,
and builds both commits.

envs/run python benchmarks/suites.py [TIMES] [50 | 200]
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
PLANTED = {
    50: {("digest0", 20), ("sort0", 40), ("parse0", 60), ("format0", 100), ("clone0", 200)},
    200: {("sort1", 20), ("sort1", 100), ("clone2", 40), ("clone2", 60), ("clone2", 200)},
}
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
    "pyproject.toml": '[project]\nname = "planted"\nversion = "1"\n',
    "asv.conf.json": json.dumps(
        {"version": 1, "project": "planted", "repo": ".", "branches": ["main"]}
        | {"environment_type": "virtualenv"}
    ),
}
LINES = {
    "asv": "asv machine --yes && asv continuous main~1 main",
    "scalesweep": "scalesweep compare --against main~1",
}
FLAGGED = {"asv": r"^\| \+ .*time_(\w+)\((\d+)\)", "scalesweep": r"time_(\w+)\((\d+)\) +slower"}
CALLED_FASTER = {"asv": r"^\| - ", "scalesweep": r"\) +faster"}


def sources(count: int, planted: set[tuple[str, int]]) -> dict[str, str]:
    lines = {f"{kind}{copy}": line for copy in range(count // 50) for kind, line in KINDS.items()}
    library = (
        WORK.format(kind=kind, line=line, slowed=tuple(n for k, n in planted if k == kind) or (0,))
        for kind, line in lines.items()
    )
    suite = (BENCHMARK.format(kind=kind, sizes=list(SIZES)) for kind in lines)
    return {
        "src/planted/__init__.py": DATA + "".join(library),
        "benchmarks/all.py": "import planted\n" + "".join(suite),
    }


def make_repository(folder: Path, count: int) -> None:
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for planted in (set(), PLANTED[count]):
        for name, text in (FILES | sources(count, planted)).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for step in ("init --initial-branch=main", "add --all", "commit --message=work"):
            subprocess.run(
                ["git", *who, *step.split()], cwd=folder, check=True, capture_output=True
            )


def trial(tool: str, count: int) -> str:
    line = LINES[tool] + " --all" * (tool == "scalesweep" and count == 50)
    with tempfile.TemporaryDirectory() as folder:
        make_repository(Path(folder), count)
        started = time.monotonic()
        said = subprocess.run(line, shell=True, cwd=folder, text=True, capture_output=True).stdout
        seconds = time.monotonic() - started
    planted = PLANTED[count]
    flagged = {(kind, int(size)) for kind, size in re.findall(FLAGGED[tool], said, re.MULTILINE)}
    false_alarms = len(flagged - planted) + len(re.findall(CALLED_FASTER[tool], said, re.MULTILINE))
    return f"found {len(flagged & planted)} of 5, {false_alarms} false alarms, {seconds:.0f} s"


if __name__ == "__main__":
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        for count in map(int, sys.argv[2:] or PLANTED):
            for tool in LINES:
                print(f"{count} benchmarks, {tool}: {trial(tool, count)}", flush=True)
