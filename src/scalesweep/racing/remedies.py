"""A sweep's messages name its keys, which a race does not have."""

IN_A_RACE = {
    "`before`": "--before",
    "before: exit code": "--before: exit code",
    "measure.timeout": "the timeout",
    " Raise --cores, or node_cores on a cluster.": "",
    "Unchecked: it needs `require`, or `agree` and a second setting.": "",
    "Unchecked: the study gives no expected value.": "Unchecked.",
    "If a call changes its input or fills a cache, `reset` may be missing.": "If it fills a "
    "cache, the later calls only read that.",
    "Let `run` or `wait` wait for them.": "Let the function wait for them.",
    " If they pile up state, undo that with `reset`.": "",
    "If `run` changes its inputs, give the Trial a `reset` that restores them.": "If it is meant "
    "to, pass check=False.",
}


def in_a_races_words(text: str) -> str:
    for of_a_sweep, own in IN_A_RACE.items():
        text = text.replace(of_a_sweep, own)
    return text
