"""A noisy machine with no process: the real job, heats and strategies on simulated times."""

import math
import random
from dataclasses import replace
from pathlib import Path

from made_up import HOST, made_up_case
from scalesweep.analysis.decision import Decision
from scalesweep.analysis.limits import assessed
from scalesweep.core.contests import Contest, Request
from scalesweep.core.report import Status
from scalesweep.core.rounds import Measurement
from scalesweep.core.sweeps import Rules
from scalesweep.engine.claims import Claim
from scalesweep.engine.heats.disturbance import Disturbance
from scalesweep.engine.heats.recorder import Recorder
from scalesweep.engine.heats.rival import Rival, SelfStartingTask
from scalesweep.engine.heats.series import Series
from scalesweep.engine.heats.site import Site
from scalesweep.engine.job import Job
from scalesweep.engine.progress.handover import Handover
from scalesweep.engine.specs import JobSpec
from scalesweep.masking.secrets import Secrets
from scalesweep.strategies.grid.strategy import Grid
from scalesweep.strategies.race import results_in
from scalesweep.worker.protocol import Samples

LATER_ROUND = Request(made_up_case({}), 1)

NOWHERE = Path("simulated results")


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

    ending, error = None, 0.0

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


class SimulatedRival(Rival):
    """`start` gives what takes its turns, or None for a point that fails at once."""

    def prepare(self, in_a_heat):
        self._process, self.wall_seconds = self.case.task.start(self.request, self._seat.heat), 1
        if self._process is None:
            self.ending = Measurement(status=Status.ERROR)
        else:
            self.series, self.sample_seconds = self._process.series, self._process.sample_seconds

    def take_turn(self, seconds, lead_in):
        self._process.take_turn(seconds, lead_in)

    def finish(self):
        error = self._process.error
        self.ending = Measurement(status=Status.OK, error=error, tolerance=1e-9, machine=HOST)


class SimulatedTask(SelfStartingTask):
    def __init__(self, start):
        self.start = start

    def for_the_worker(self):
        return {}

    def rival(self, request, seat):
        return SimulatedRival(request, seat)


def simulated_case(parameters, name, start, paired=True):
    case = made_up_case(parameters, name, seconds=1.0, paired=paired)
    return replace(case, task=SimulatedTask(start))


class MemoryRecorder(Recorder):
    """It keeps its rounds from one job to the next, as a results folder would."""

    def __init__(self):
        super().__init__(NOWHERE, {}, "simulated", Secrets())
        self.rounds = {}

    def refusal(self, case):
        return None

    def vouched_for(self, rival, found):
        return found

    def store(self, rival, found):
        self.rounds.setdefault(found.id, [])[found.round : found.round + 1] = [found]
        self.stores.points(rival.case.folder).setdefault(found.id, {})[found.round] = []

    def checkpoint(self, exploration):
        pass


def run_job(contests, recorder, site, allowed_seconds=math.inf, **more):
    spec = JobSpec(
        claim=Claim(results=NOWHERE, sweeps=[], formats=[], calibrates=False),
        contests=contests,
        allowed_seconds=allowed_seconds,
        node_cores=None,
        replacing={},
        **more,
    )
    return Job(spec, recorder, site, Handover([spec])).run()


class Race:
    """A contest that can be run, changed and run again."""

    def __init__(self, host, costs, threads=None, rounds="auto", paired=True, **rules):
        self.host, self.costs, self.threads, self.paired = host, costs, threads or {}, paired
        self.rules, self.recorder = (
            Rules(rounds=rounds, axes=[["threads"]], **rules),
            MemoryRecorder(),
        )
        self.history, self.heats = self.recorder.rounds, []

    def contest(self):
        cases = [
            simulated_case({"threads": self.threads.get(name, 1)}, name, self._start, self.paired)
            for name in self.costs
        ]
        return Contest(title="race", cases=cases, rules=self.rules, strategy=Grid())

    def _start(self, request, seated):
        if not seated:
            self.heats.append(set())
        self.heats[-1].add(request.case.id)
        return Process(self.host, self.costs[request.case.id], request)

    def run(self, on_cluster=False, **spec):
        site = Site(
            scratch=NOWHERE,
            on_cluster=on_cluster,
            clock=lambda: self.host.now,
            generator=self.host.random,
        )
        run_job([self.contest()], self.recorder, site, **spec)
        return self.standings()

    def standings(self):
        contest = self.contest()
        results = results_in(contest.cases, self.history, self.rules)
        self.decision = Decision([assessed(results, self.rules)], self.rules)
        return {result.id: standing for result, standing in self.decision.standings.items()}

    def verdicts(self):
        return {name: standing.verdict for name, standing in self.run().items()}

    def rounds(self):
        return {name: len(found) for name, found in self.history.items()}
