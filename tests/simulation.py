"""A noisy machine with no process: the real turns, ratios and strategies on simulated times."""

import math
import random

from scalesweep import strategies
from scalesweep.engine.heats.disturbance import Disturbance
from scalesweep.engine.heats.series import Series
from scalesweep.engine.heats.turns import take_turns
from scalesweep.model.contests import Contest, Request
from scalesweep.model.rounds import Measurement
from scalesweep.model.sweeps import Rules
from scalesweep.tables.standings import standings, times_of
from scalesweep.worker.allocation import Allocation
from scalesweep.worker.protocol import Samples
from support import made_up_case, made_up_round

LATER_ROUND = Request(made_up_case({}), 1)


class Host:
    """Its speed drifts by a fifth over a minute, and flips by a factor of 1.7 every second."""

    def __init__(self, seed, offsets=0.02, jitter=0.02):
        self.random, self.offsets, self.jitter = random.Random(seed), offsets, jitter
        self.now = self.next_flip = 0.0
        self.slow = False
        self.turns = []
        self.neighbour = lambda: False

    def spend(self, work):
        while self.now >= self.next_flip:
            self.slow = not self.slow
            self.next_flip += self.random.expovariate(1.0)
        speed = (1.7 if self.slow else 1) * math.exp(0.2 * math.sin(self.now / 10))
        seconds = work * speed * self.random.lognormvariate(0, self.jitter)
        self.now += seconds
        return seconds


class Process:
    """`cost` gives the work of each call. Every process has an offset of its own."""

    ending = None

    def __init__(self, host, cost, request=LATER_ROUND):
        self.request = request
        self.host, self.cost, self.series, self.calls = host, cost, Series(), 0
        self.offset = host.random.lognormvariate(0, host.offsets)
        host.now += 0.3
        self.sample_seconds = self.call(1)

    def call(self, slowed):
        self.calls += 1
        return self.host.spend(self.cost(self.calls) * self.offset * slowed)

    def take_turn(self, seconds, lead_in):
        self.host.turns.append((self, lead_in))
        started, taken, shared = self.host.now, [], self.host.neighbour()
        leading = sum(min(self.call(1 + shared), self.sample_seconds) for _ in range(lead_in))
        while not taken or leading + sum(taken) < seconds:
            taken.append(self.call(1 + shared))
        wall = self.host.now - started
        lost = wall / 2 * shared
        disturbance = Disturbance(wall=wall, longest_wait=lost, total_wait=lost, others=lost)
        self.series.add(Samples(taken, taken, len(taken)), disturbance)


def steady(seconds):
    return lambda _: seconds


class Race:
    """A contest that can be run, changed and run again, as a results folder can."""

    def __init__(self, host, costs, threads=None, rounds="auto", seats=16, **rules):
        self.host, self.costs, self.threads, self.seats = host, costs, threads or {}, seats
        self.rules, self.history, self.heats = Rules(rounds=rounds, **rules), {}, []

    def contest(self):
        cases = [made_up_case({"threads": self.threads.get(n, 1)}, n) for n in self.costs]
        strategy = "race" if self.rules.rounds == "auto" else "grid"
        return Contest(title="race", cases=cases, rules=self.rules, strategy=strategy)

    def run(self):
        contest = self.contest()
        for name in self.costs:
            first = 1 if self.rules.rounds == "auto" else self.rules.rounds
            self.history.setdefault(name, [None] * first)
        while proposal := strategies.propose(contest, self.history):
            requests = self.host.random.sample(proposal.requests, len(proposal.requests))
            for start in range(0, len(requests), self.seats):
                self._heat(requests[start : start + self.seats])
        return self.standings()

    def standings(self):
        times = [
            times_of(n, Allocation(threads=self.threads.get(n, 1)), self.history[n])
            for n in self.costs
        ]
        return standings(times, self.rules)

    def verdicts(self):
        return {name: standing.verdict for name, standing in self.run().items()}

    def rounds(self):
        return {name: len(found) for name, found in self.history.items()}

    def _heat(self, requests):
        processes = {
            request.case.id: Process(self.host, self.costs[request.case.id], request)
            for request in requests
        }
        take_turns(list(processes.values()), 1.0, self.rules.precision, self.host.random)
        self.heats.append(set(processes))
        for request in requests:
            if not request.is_reference:
                own = processes[request.case.id].series
                found = own.complete(Measurement(status="ok"))
                rivals = {
                    n: own.paired_ratio(p.series)
                    for n, p in processes.items()
                    if p.series is not own
                }
                stored = made_up_round(
                    request.case.point,
                    found.seconds,
                    request.round,
                    mean_seconds=found.mean_seconds,
                    flags=found.flags,
                    heat=str(len(self.heats)),
                    rivals=rivals,
                )
                self.history[request.case.id][request.round : request.round + 1] = [stored]
