"""From each sweep of a config to its sweep_plan: its points, and all that measuring them needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from scalesweep.config.errors import ConfigError
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.engine.planning.answers import Question, Shape
from scalesweep.engine.planning.cases import CaseMaker, as_planned
from scalesweep.engine.planning.expansion import count_points
from scalesweep.engine.planning.limits import Allowance
from scalesweep.identity.generations import Generations
from scalesweep.model.contests import Case, Explorer, SweepPlan
from scalesweep.model.states import Find, Search
from scalesweep.model.sweeps import Description, Sweep
from scalesweep.store.index import StoreIndex
from scalesweep.strategies.adaptive.cells import SweepExplorer
from scalesweep.strategies.adaptive.planning import SearchStatePlanner
from scalesweep.strategies.revisions.planning import plan_histories
from scalesweep.targets.command.planning import CommandSweep
from scalesweep.targets.function.planning import Inspector
from scalesweep.wording import suggestion
from scalesweep.worker.placeholders import fill_text, names_in

RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "gres", "constraint", "qos")
SLURM_RESOURCES = ("slurm_partition", "slurm_account", "slurm_extra")


@contextmanager
def _naming(sweep: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"sweep '{sweep}': {error}") from None


class SweepPlanner:
    def __init__(
        self,
        config: Config,
        cores: int,
        on_cluster: bool,
        inspector: Inspector,
        store_index: StoreIndex,
    ) -> None:
        self._config, self._cores, self._on_cluster = config, cores, on_cluster
        self._inspector, self._allowance = inspector, Allowance(config)
        self._generations = Generations(store_index, inspector.present)
        self._states = SearchStatePlanner(
            inspector, store_index, self._generations, self._allowance
        )
        self.explorers: dict[str, Explorer] = {}
        self._questions = {name: self._question(name) for name in config.sweeps}
        self._answers = inspector.ask(
            {n: q for n, q in self._questions.items() if q.study and not config.sweeps[n].revisions}
        )

    def _question(self, name: str) -> Question:
        sweep = self._config.sweeps[name]
        with _naming(name):
            self._allowance.take_in_advance(sweep)
            _check_resources(sweep)
            is_in_the_tree = sweep.study and not sweep.revisions
            libraries = self._inspector.source(sweep.study).libraries if is_in_the_tree else []
        first = sweep.fixed | {key: axis[0] for key, axis in (sweep.grid | sweep.zip).items()}
        return Question(
            study=sweep.study,
            cores=self._cores,
            libraries=libraries,
            shape=Shape(
                fixed=sweep.fixed,
                grid=sweep.grid,
                zip=sweep.zip,
                exclude=sweep.exclude,
                where=sweep.where,
                most_points=self._config.max_points,
            ),
            python_path=fill_text(sweep.env.get("PYTHONPATH", ""), first),
            in_env=[key for key in first if any(key in names_in(t) for t in sweep.env.values())],
            settings=sweep.settings,
            size=sweep.size,
            chosen=[] if sweep.explores else None,
        )

    def sweep_plan(self, name: str) -> SweepPlan:
        given, question, command = self._config.sweeps[name], self._questions[name], None
        with _naming(name):
            if given.revisions:
                return self._by_revision(name)
            if given.command:
                command = CommandSweep(given, self._inspector.input_digest, self._cores)
                self._answers[name] = command.answer(question.shape, question.chosen)
            return self._explored(name) if given.explores else self._listed(name, command)

    def _listed(self, name: str, command: CommandSweep | None) -> SweepPlan:
        config, answer = self._config, self._answers[name]
        if config.sweeps[name].where:
            self._allowance.take(config.sweeps[name], len(answer.combinations))
        node_cores = self._cores if self._on_cluster else None
        maker = CaseMaker(name, config, answer, self._inspector, command, node_cores)
        cases = {case.id: case for case in map(self._generations.current, maker.cases())}
        return self._sweep_plan(name, answer.description, cases)

    def _explored(self, name: str) -> SweepPlan:
        explorer = SweepExplorer(
            name=name,
            config=self._config,
            question=self._questions[name],
            outline=self._answers[name],
            cores=self._cores,
            on_cluster=self._on_cluster,
        )
        states = self._states.plan(explorer)
        self.explorers[name] = states.explorer
        cases = {key: states.cases[key] for e in states.explorations for key in e.state.ids}
        sweep_plan = self._sweep_plan(name, states.explorer.outline.description, cases)
        aim = states.explorations[0].aim
        sweep = replace(
            sweep_plan.sweep,
            search=aim if isinstance(aim, Search) else None,
            find=aim if isinstance(aim, Find) else None,
            states=[exploration.state for exploration in states.explorations],
        )
        return replace(sweep_plan, sweep=sweep, explorations=states.explorations)

    def _by_revision(self, name: str) -> SweepPlan:
        question = self._questions[name]
        found = plan_histories(name, self._config, question, self._on_cluster, self._allowance)
        self.explorers[name], revisions = found.explorer, found.explorer.revisions
        sweep_plan = self._sweep_plan(name, found.description, found.cases)
        sweep = replace(
            sweep_plan.sweep,
            revisions=revisions,
            states=[exploration.state for exploration in found.explorations],
            is_sparse=revisions.is_range,
        )
        return replace(sweep_plan, sweep=sweep, explorations=found.explorations)

    def _sweep_plan(self, name: str, study: Description, cases: dict[str, Case]) -> SweepPlan:
        given = self._config.sweeps[name]
        measure = self._config.measure_for(given)
        axes = [[key] for key in given.grid]
        if given.zip:
            axes.insert(0, list(given.zip))
        cells = count_points(given.fixed, given.grid, given.zip)
        sweep = Sweep(
            name=name,
            study=study,
            axes=axes,
            rounds=1 if measure.once and measure.rounds == "auto" else measure.rounds,
            precision=measure.precision,
            tolerance=given.tolerance,
            profile=measure.profile,
            allow_inaccurate=given.allow_inaccurate or bool(given.find and not given.find.faster),
            points=[as_planned(case, self._cores) for case in cases.values()],
            is_sparse=given.explores or cells > self._config.max_points,
        )
        return SweepPlan(sweep=sweep, cases=cases, resources=given.resources, batch=measure.batch)


def _check_resources(sweep: SweepConfig) -> None:
    for key, value in sweep.resources.items():
        if key not in (known := RESOURCES + SLURM_RESOURCES):
            raise ConfigError(f"resources: {key} = {value!r}: unknown. {suggestion(key, known)}")
        if key == "gpu" and not str(value).isdecimal():
            raise ConfigError(f"resources: gpu = {value!r}: expected a number. See gpu_model.")
