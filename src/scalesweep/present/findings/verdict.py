"""The answer of a sweep that ranks settings. It speaks of what the sweep varies."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scalesweep.analysis.results import NO_FAULT, PointResult
from scalesweep.analysis.sizes import axis_of_the_size, magnitude
from scalesweep.analysis.table import SweepTable, values_of
from scalesweep.core.report import Status
from scalesweep.core.wording import counted, gist, listing
from scalesweep.present.answers import NO_WINNER, Answer, Line, Tone, Words, bar_of, sureness
from scalesweep.present.findings.fastest import Fastest, Winner, withheld
from scalesweep.present.findings.limits import unmet_limit, why_not_ranked
from scalesweep.present.words import disagreement
from scalesweep.stats.ratios import Ratio

MOST_LINES, MOST_FAULTS = 8, 4
_TONES: dict[str, Tone] = {"best": "good", "tied": "good"}


def of_the_ranking(ranked: list[Fastest], words: Words) -> Answer:
    """The only problem, or the largest where they differ only in size. No other speaks for all."""
    table, won = words.table, {each.winner.best: each for each in ranked if each.winner}
    if len(ranked) == 1:
        return _of_a_problem(ranked[0], words)
    if not (won and table.problem_names == [size := table.sweep.size]):
        return _overview(ranked, words)
    *smaller, largest = sorted(won, key=lambda best: magnitude(best, size or ""))
    answer, caveats, warnings = _of_a_problem(won[largest], words), [], []
    setting = values_of(largest, table.setting_names)
    alike = [r for r in table.results if values_of(r, table.setting_names) == setting]
    if upsets := [best for best in smaller if _loses(largest, won[best], table)]:
        text = f"use {words.setting(upsets[-1])}."
        caveats += [words.about(upsets[-1], table.problem_names, text)]
        warnings = [f"not the best at {words.place(upsets[-1], table.problem_names)}"]
    if wrong := [result for result in alike if result.status == Status.INACCURATE]:
        sizes = listing((words.place(result, table.problem_names) for result in wrong), 3)
        caveats.insert(0, f"With {sizes}, {words.setting(largest)} gives a wrong answer.")
        warnings = [f"it is wrong at {sizes}"]
    if beyond := [best for best in smaller if best.misses] or upsets:
        where = words.place(beyond[-1], table.problem_names)
        caveats += unmet_limit(beyond[-1], table, f"With {where}, the")
        warnings += [f"beyond a limit at {where}"] * bool(beyond[-1].misses)
    if without := [each.problem for each in ranked if not each.winner]:
        sizes = listing((words.place(problem[0], table.problem_names) for problem in without), 3)
        caveats.append(f"With {sizes}, no setting is recommended ({_faults(without)}).")
    return replace(answer, caveats=caveats + answer.caveats, warnings=answer.warnings + warnings)


def _of_a_problem(found: Fastest, words: Words) -> Answer:
    table, lines = words.table, lines_of(found.problem, words, found.winner)
    if (winner := found.winner) is None:
        answer = Answer.from_text(found.text, NO_WINNER)
        return replace(answer, gain=_faults([found.problem]), lines=lines)
    best, name = winner.best, words.setting(winner.best)
    value = words.named_value(words.value(best, [r for r in found.problem if r.standing]))
    gain, sure = gain_over(winner.yardstick, _behind(winner.yardstick), best, words)
    text = f"use {name}: {value}, {gain}{sure and f' ({sure})'}."
    if winner.yardstick in winner.undecided:
        text = f"the leader is {name} at {value}, but it is {gain} ({sure})."
    sure = "; ".join(filter(None, [sure, *_doubts(winner)]))
    where = words.place(best, table.problem_names)
    beyond = sum(r.status == Status.OK and bool(r.misses) and not r.standing for r in found.problem)
    return Answer(
        sentence=words.about(best, table.problem_names, text),
        use=name + (where and f" (at {where})"),
        gain=f"{value}, {gain}",
        sureness=sure,
        warnings=[f"beyond {miss.limit}" for miss in best.misses[:1]]
        + [f"{beyond:,} beyond the limits"] * bool(beyond),
        caveats=list(_caveats(winner, table)),
        lines=lines,
        ratios_are=words.ratios_are,
    )


def _behind(result: PointResult | None) -> tuple[Ratio, str] | None:
    return (
        (result.standing.relative, result.standing.verdict) if result and result.standing else None
    )


def gain_over(
    rival: PointResult | None, behind: tuple[Ratio, str] | None, best: PointResult, words: Words
) -> tuple[str, str]:
    """How the best stands to its yardstick, and how sure that is."""
    if not (rival and behind):
        return "the only setting that qualifies", ""
    (ratio, verdict), name = behind, words.rival(rival, best)
    if verdict == "tied":
        return f"tied with {name}", sureness(ratio)
    if verdict == "undecided":
        better = "faster" if words.table.objective.is_time else "better"
        return f"not shown to be {better} than {name}", sureness(ratio)
    return words.gain(ratio, name), sureness(ratio)


def _doubts(winner: Winner) -> Iterator[str]:
    for others, word in ((winner.tied, "tied"), (winner.undecided, "undecided")):
        if count := sum(result is not winner.yardstick for result in others):
            yield f"{count:,} {word}"
    if winner.best.was_screened:
        yield "the best that a search found"


def _caveats(winner: Winner, table: SweepTable) -> Iterator[str]:
    yield from unmet_limit(winner.best, table)
    if winner.lacks_its_reference:
        yield "The plain setting failed, so `agree` holds the answers to the next one that ran."
    if (rival := winner.yardstick) and rival.standing:
        yield from filter(None, [disagreement(rival.standing.relative, rival, winner.best)])


def fault_of(result: PointResult, table: SweepTable) -> tuple[str, Tone]:
    """Of one that is not ranked."""
    if result.status == Status.OK:
        return why_not_ranked(result, table), "poor"
    if result.status in NO_FAULT:
        return result.status, ""
    status = "wrong answer" if result.status == Status.INACCURATE else result.status
    return f"{status}: {gist(result.message, with_remedies=False)}".removesuffix(": "), "bad"


def lines_of(problem: list[PointResult], words: Words, winner: Winner | None = None) -> list[Line]:
    """The best few, the yardstick, the worst, and those that are left out."""
    table, lines = words.table, []
    ranked = [(r, r.standing) for r in problem if r.standing and r.standing.is_finalist]
    ranked.sort(key=lambda pair: (not pair[1].leads, pair[1].relative.value))
    beside = [result for result, _ in ranked[:MOST_LINES]]
    for place, (result, standing) in enumerate(ranked, 1):
        if MOST_LINES <= place < len(ranked) and not (winner and result is winner.yardstick):
            continue
        lines.append(
            Line(
                name=words.setting(result),
                value=words.value(result, beside),
                ratio=bar_of(standing.relative),
                note="" if standing.verdict == "slower" else standing.verdict,
                tone=_TONES.get(standing.verdict, ""),
                result=result,
            )
        )
    unranked = [r for r in problem if not r.standing and not r.was_given_up and r.rounds]
    unranked.sort(key=lambda r: (r.status == Status.OK, table.cost(r) if r.has_a_cost else 0))
    for result in unranked[:MOST_FAULTS] if problem[1:] else ():
        note, tone = fault_of(result, table)
        name, value = words.setting(result), words.value(result)
        lines.append(Line(name=name, value=value, note=note, tone=tone, result=result))
    return lines


def _loses(best: PointResult, elsewhere: Fastest, table: SweepTable) -> bool:
    """A setting that is zipped with the size has no rival value."""
    winner, zipped = elsewhere.winner, axis_of_the_size(table)
    assert winner is not None
    names = [name for name in table.setting_names if name not in zipped]
    close = [winner.best, *winner.tied, *winner.undecided]
    return all(values_of(result, names) != values_of(best, names) for result in close)


def _why_out(result: PointResult) -> str:
    if result.status != Status.OK:
        return result.status
    is_beyond = any(not miss.lacking for miss in result.misses)
    return "beyond the limits" if is_beyond else "no value to rank by"


def _faults(problems: list[list[PointResult]]) -> str:
    faults = dict[str, None]()
    for problem in problems:
        statuses = map(_why_out, problem)
        faults |= dict.fromkeys(["the machine stayed busy"] if withheld(problem) else statuses)
    return listing(faults)


def _overview(ranked: list[Fastest], words: Words) -> Answer:
    """Of several problems, none of which stands for the others. A tie is no win."""
    winners, caveats = [each.winner for each in ranked if each.winner], []
    without, problems = [each.problem for each in ranked if not each.winner], len(ranked)
    if not winners:
        text = (
            f"No setting is recommended in any of the {problems:,} problems ({_faults(without)})."
        )
        return Answer(sentence=text, use=NO_WINNER)
    if without:
        caveats.append(
            f"In {len(without):,} of the {problems:,}, none is recommended ({_faults(without)})."
        )
    if beyond := [winner.best for winner in winners if winner.best.misses]:
        opening = f"In {len(beyond):,}, no setting is within the limits:"
        caveats += unmet_limit(beyond[0], words.table, opening)
    wins = Counter(words.setting(w.best) for w in winners if not (w.tied or w.undecided))
    close = Counter(words.setting(r) for w in winners for r in (w.best, *w.tied, *w.undecided))
    unbeaten = [name for name, count in close.items() if count == len(winners)]
    tally = listing((f"{name} in {count:,}" for name, count in wins.most_common()), 3, "; ")
    if len(unbeaten) == 1:
        use, won = unbeaten[0], wins[unbeaten[0]]
        share = f"all {won:,}" if won == problems else f"{won:,} of {problems:,}"
        gain = f"the best in {share} problems" + ", and beaten in none" * (won < len(winners))
        sentence = f"Use {use}: it is {gain}."
    elif unbeaten:
        use, gain = (
            listing(unbeaten, 3, " or "),
            f"not told apart in {counted(len(winners), 'problem')}",
        )
        sentence = f"Use {use}: they are {gain}."
    else:
        use, gain = "it depends on the problem", tally and f"the best is {tally}"
        sentence = f"No setting is the best in all {problems:,} problems{tally and ': '}{tally}."
    undecided = sum(bool(winner.undecided) for winner in winners)
    longest = sorted(winners, key=lambda winner: -winner.best.seconds)[:MOST_LINES]
    return Answer(
        sentence=sentence,
        use=use,
        gain=gain,
        sureness=f"{counted(undecided, 'problem')} undecided" if undecided else "all decided",
        warnings=["beyond a limit"] * bool(beyond),
        caveats=caveats,
        lines=[_line_of(winner, words) for winner in winners if winner in longest],
        ratios_are="gain",
    )


def _line_of(winner: Winner, words: Words) -> Line:
    best, behind = winner.best, _behind(winner.yardstick)
    gain, _ = gain_over(winner.yardstick, behind, best, words)
    return Line(
        name=f"{words.place(best, words.table.problem_names)}: {words.setting(best)}",
        value=words.value(best),
        ratio=bar_of(behind and behind[0]),
        note=gain.partition("× ")[2].replace("as fast as", "over") or gain,
        result=best,
    )
