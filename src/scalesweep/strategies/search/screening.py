"""A search's first rounds choose its finalists. Only the rounds after those choose the best."""

import math
import statistics
from collections.abc import Mapping, Sequence

from scalesweep.model.rounds import Round, RoundsById
from scalesweep.model.sweeps import Rules
from scalesweep.stats.ratios import time_ratio
from scalesweep.stats.times import Times
from scalesweep.tables.settings import have_one_answer
from scalesweep.tables.standings import Standing, is_ranked, standings
from scalesweep.worker.report import Status

BY_TURNS, BY_OWN_TIME = 4, 2
"""How many finalists each measure names. Both can be lucky, but not in the same way."""


def scores(rounds: RoundsById) -> dict[str, float]:
    """Logarithms of the first rounds' times, by id, had the machine kept its first speed.

    The leader is a reference in each heat, so a chain of ratios leads back to the first one.
    """
    found: dict[str, float] = {}
    for key, own in rounds.items():
        if own and own[0].status == Status.OK:
            met = own[0].rivals
            links = [found[rival] + math.log(met[rival].ratio) for rival in met if rival in found]
            found[key] = statistics.median(links) if links else _own_score(own)
    return found


def _own_score(rounds: Sequence[Round]) -> float:
    return math.log(Times("", rounds[:1]).seconds)


def ranked_scores(rounds: RoundsById, rules: Rules) -> dict[str, float]:
    return {key: score for key, score in scores(rounds).items() if is_ranked(rounds[key], rules)}


def is_one_problem(rounds: RoundsById, rules: Rules) -> bool:
    if not rules.answers_must_agree:
        return True
    firsts = [own[0] for own in rounds.values() if is_ranked(own, rules)]
    return all(have_one_answer(firsts[0], found) for found in firsts[1:])


def finalists(rounds: RoundsById, rules: Rules) -> list[str]:
    """With the plain setting, which is the first, so that the gain over it is measured fairly."""
    scored = ranked_scores(rounds, rules) if is_one_problem(rounds, rules) else {}
    chosen = {
        *list(scored)[:1],
        *sorted(scored, key=lambda key: scored[key])[:BY_TURNS],
        *sorted(scored, key=lambda key: _own_score(rounds[key]))[:BY_OWN_TIME],
    }
    return [key for key in scored if key in chosen]


def search_standings(
    rounds: RoundsById, cores: Mapping[str, int], rules: Rules
) -> dict[str, Standing]:
    """Empty until the final has been run. `cores` are those of the points that are ranked."""
    fresh = [Times(key, rounds[key][1:], cores[key]) for key in finalists(rounds, rules)]
    if not fresh or not all(times.rounds for times in fresh):
        return {}
    found, scored = standings(fresh, rules), ranked_scores(rounds, rules)
    best = next(key for key, standing in found.items() if standing.leads)
    best_times = Times(best, rounds[best][:1], cores[best])
    for key in scored.keys() - found.keys():
        ratio = time_ratio(Times(key, rounds[key][:1], cores[key]), best_times, rules.risk)
        # The chain gives the better value. How far a gap must be stays that of the one look.
        ratio = ratio.times(math.exp(scored[key] - scored[best]) / ratio.value)
        is_slower = ratio.outcome(rules.precision) == "slower"
        found[key] = Standing("slower" if is_slower else "undecided", ratio, is_finalist=False)
    return found
