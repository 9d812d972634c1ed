"""Planning the cells that a search or a find chooses, before a run and inside its jobs alike."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config
from scalesweep.engine.planning.answers import Answer, Question
from scalesweep.engine.planning.cases import CaseMaker, as_planned
from scalesweep.identity.generations import Generations
from scalesweep.model.contests import Case, Contest
from scalesweep.model.points import Cell
from scalesweep.model.revisions import Tree
from scalesweep.model.spaces import Rows
from scalesweep.store.format import RESULTS
from scalesweep.store.index import StoreIndex
from scalesweep.targets.command.planning import CommandSweep
from scalesweep.targets.function.planning import Inspector


@dataclass(frozen=True, kw_only=True)
class SweepExplorer:
    """It travels in a spec, so it holds nothing that it has read from a file."""

    name: str
    config: Config
    question: Question
    outline: Answer
    """What the study says of the sweep before any cell is chosen."""
    cores: int
    on_cluster: bool
    identity: str = ""
    """The digest of what all its ids cover, as it was at planning."""

    @property
    def may_need_opencl(self) -> bool:
        return "pyopencl" in self.question.libraries

    def maker(self, inspector: Inspector, answer: Answer) -> CaseMaker:
        node_cores = self.cores if self.on_cluster else None
        answer = replace(self.outline, inputs=answer.inputs)
        command = self._command(inspector)
        return CaseMaker(self.name, self.config, answer, inspector, command, node_cores)

    def cases(self, rows: list[Rows], inspector: Inspector, remember: bool = True) -> list[Case]:
        """One for each of the rows."""
        if not rows:
            return []
        question = replace(self.question, chosen=rows, libraries=[])
        if command := self._command(inspector):
            answer = command.answer(question.shape, rows)
        elif remember:
            answer = inspector.ask({self.name: question})[self.name]
        else:
            answer = inspector.ask_once(self.name, question)
        cases = map(self.maker(inspector, answer).case, answer.combinations)
        return [replace(case, point=as_planned(case, self.cores)) for case in cases]

    def _command(self, inspector: Inspector) -> CommandSweep | None:
        sweep = self.config.sweeps[self.name]
        return CommandSweep(sweep, inspector.input_digest, self.cores) if sweep.command else None

    def review(self, contest: Contest, measured_in: Mapping[str, Tree]) -> Contest:
        return contest

    def grow(self, contest: Contest, cells: Sequence[Cell]) -> Contest | None:
        exploration, inspector = contest.exploration, Inspector()
        assert exploration is not None
        try:
            if self.maker(inspector, self.outline).identity_digest != self.identity:
                raise ConfigError("its code or its inputs changed during the run.")
            rows = [exploration.space.rows_at(cell) for cell in cells]
            planned = self.cases(rows, inspector, remember=False)
        except ConfigError as error:
            print(f"{contest.title} stops here: {error} Run again.", file=sys.stderr)
            return None
        planned = list(map(Generations(StoreIndex(RESULTS), inspector.present).current, planned))
        cases = {case.id: case for case in contest.cases}
        for case in planned:
            if not case.point.unmeasured:  # On a cluster, the job's memory is already asked for.
                cases.setdefault(case.id, replace(case, limits=contest.cases[0].limits))
        exploration = exploration.extended(cells, [case.point for case in planned])
        return replace(contest, cases=list(cases.values()), exploration=exploration)
