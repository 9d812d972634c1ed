"""The one answer for a sweep of several problems, in words."""

import math
from collections import Counter
from dataclasses import replace
from itertools import islice

from scalesweep.analysis.decision import Decision, NoWinner
from scalesweep.analysis.results import values_of
from scalesweep.analysis.table import SweepTable, decided
from scalesweep.core.report import Status
from scalesweep.core.wording import counted, gist, listing
from scalesweep.present.answers import (
    MOST_LINES,
    NO_WINNER,
    Answer,
    Line,
    bar_of,
)
from scalesweep.present.decisions import answer_to, gain_and_sureness
from scalesweep.present.reasons import (
    reasons_in_brief,
    why_excluded,
)
from scalesweep.present.words import Words

_WORTH_A_WORD = 1.15
"""Another setting's lead in a smaller problem, where one round may be all there is."""


def answer_to_all(words: Words) -> Answer:
    """The only problem, or the largest where they differ only in size. No other speaks for all."""
    table, decisions = words.table, words.table.decisions
    if decisions[1:] and not (decided(table) and table.problem_names == [table.sweep.size]):
        return _overview(words)
    return answer_beside_the_others(words)


def led_by_wrong_problems(answer: Answer, words: Words) -> Answer:
    """That a problem has only wrong answers matters more than who wins the others."""
    if not (wrong := _with_only_wrong_answers(words.table)):
        return answer
    names, first = words.table.group_names, wrong[0]
    closest = min(
        (r for r in first.results if r.is_timed), key=lambda r: (math.isnan(r.error), r.error)
    )
    text = f"the answer is wrong. {gist(closest.message)}"
    if first.is_a_choice:
        text = f"no answer is right. The closest is that of {words.setting(closest)}: "
        text += gist(closest.message)
    others = listing((words.place(each.first, names) for each in wrong[1:]), 3, "; ")
    where = listing((words.place(each.first, names) for each in wrong), 2, "; ")
    return replace(
        answer,
        sentence=words.about(closest, names, text)
        + (others and f" Nor is any right with {others}."),
        warnings=[f"no right answer at {where}", *answer.warnings],
        caveats=[answer.sentence, *answer.caveats],
    )


def _with_only_wrong_answers(table: SweepTable) -> list[Decision]:
    """Among several problems. A sweep may set out to explore them, as a find does."""
    if table.sweep.allow_inaccurate or table.edges or table.histories or not table.decisions[1:]:
        return []
    unsolved = (each for each in table.decisions if each.no_winner is NoWinner.NONE_CORRECT)
    return [each for each in unsolved if any(result.is_timed for result in each.results)]


def answer_beside_the_others(words: Words) -> Answer:
    """The main problem's answer, with how its winner does in the other problems."""
    table, names = words.table, words.table.problem_names
    main = table.main_decision
    answer, caveats, warnings = answer_to(main, words), list[str](), list[str]()
    if (best := main.winner) is None:
        return answer
    # A setting that is zipped with the size has no rival value.
    zipped = [name for axis in table.sweep.axes if table.sweep.size in axis for name in axis]
    free = [name for name in table.setting_names if name not in zipped]
    alike = [
        r for r in table.results if r is not best and values_of(r, free) == values_of(best, free)
    ]
    upsets: dict[str, list[str]] = {}
    wrong = _with_only_wrong_answers(table)
    for result in alike:
        standing, winner = table.standing(result), table.decision_on(result).winner
        is_beaten = standing is None or standing.verdict == "slower"
        if (
            winner
            and winner is not result
            and (is_beaten or (standing and standing.relative.value > _WORTH_A_WORD))
        ):
            advice = (
                f"use {words.setting(winner)}"
                if is_beaten
                else f"{words.setting(winner)} seems better"
            )
            upsets.setdefault(advice, []).append(words.place(result, names))
            warnings = [f"not the best at {words.place(result, names)}"] if is_beaten else warnings
    if unfit := [
        result
        for result in alike
        if result.exclusion and result.rounds and table.decision_on(result) not in wrong
    ]:
        where = listing((words.place(result, names) for result in unfit), 3)
        caveats.append(
            f"With {where}, {words.setting(best)} is left out ({why_excluded(unfit[0], table)})."
        )
        warnings = [
            f"it is {'wrong' if unfit[0].status == Status.INACCURATE else 'left out'} at {where}"
        ]
    caveats += [f"With {listing(places, 3, '; ')}, {advice}." for advice, places in upsets.items()]
    if without := [each for each in table.decisions if not each.winner and each not in wrong]:
        where = listing((words.place(decision.first, names) for decision in without), 3)
        caveats.append(f"With {where}, no setting is recommended ({reasons_in_brief(without)}).")
    return replace(answer, caveats=caveats + answer.caveats, warnings=answer.warnings + warnings)


def _overview(words: Words) -> Answer:
    """Several problems, none of which stands for the others. A tie is no win."""
    problems, won = len(words.table.decisions), decided(words.table)
    without = [decision for decision in words.table.decisions if not decision.winner]
    reasons = reasons_in_brief(without)
    if not won:
        text = f"No setting is recommended in any of the {problems:,} problems ({reasons})."
        return Answer(sentence=text, use=NO_WINNER, gain=reasons)
    leading = [
        [*islice(d.standings, 1), *d.rivals("tied"), *d.rivals("undecided")] for d in reversed(won)
    ]
    wins = Counter(words.setting(each[0]) for each in leading if not each[1:])
    close = Counter(words.setting(setting) for each in leading for setting in each)
    unbeaten = [name for name, count in close.items() if count == len(won)]
    tally = listing((f"{name} in {count:,}" for name, count in wins.most_common()), 3, "; ")
    use, gain = "it depends on the problem", tally and f"the best is {tally}"
    every = "both" if problems == 2 else f"all {problems:,}"
    sentence = f"No setting is the best in {every} problems{tally and ': '}{tally}."
    if len(unbeaten) == 1:
        use, count = unbeaten[0], wins[unbeaten[0]]
        share = every if count == problems else f"{count:,} of {problems:,}"
        gain = f"the best in {share} problems" + ", and beaten in none" * (count < len(won))
        sentence = f"Use {use}: it is {gain}."
    elif unbeaten:
        use, gain = (
            listing(unbeaten, 3, " or "),
            f"not told apart in {counted(len(won), 'problem')}",
        )
        sentence = f"Use {use}: they are {gain}."
    undecided = len(without) + sum(bool(decision.rivals("undecided")) for decision in won)
    lacking = f"In {len(without):,} of the {problems:,}, none is recommended ({reasons})."
    return Answer(
        sentence=sentence,
        use=use,
        gain=gain,
        sureness=f"{counted(undecided, 'problem')} undecided" if undecided else "all decided",
        caveats=[lacking] * bool(without),
        lines=[_line_of(decision, words) for decision in won[:MOST_LINES][::-1]],
        ratios_are="gain",
    )


def _line_of(decision: Decision, words: Words) -> Line:
    best, rival = decision.winner, decision.yardstick
    assert best is not None
    behind = decision.standings[rival] if rival else None
    is_a_gain = rival and behind and behind.verdict == "slower" and behind.relative.is_a_factor
    return Line(
        name=f"{words.place(best, words.table.problem_names)}: {words.setting(best)}",
        value=words.precise(best),
        ratio=bar_of(behind.relative) if behind else None,
        note=f"over {words.rival(rival, best)}"
        if rival and is_a_gain
        else gain_and_sureness(decision, words)[0],
        result=best,
    )
