"""The config's keys. The JSON schema is generated from these models."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, cast

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    create_model,
    model_validator,
)

from scalesweep.config.errors import ConfigError
from scalesweep.config.fields import AnyCase, Keys, Positive, Text, Texts, Whole, to_axis
from scalesweep.config.results import results_folder
from scalesweep.core import conditions
from scalesweep.core.environments import Recipe
from scalesweep.core.goals import TIME, Goal, Objective
from scalesweep.core.sweeps import DEFAULT_PRECISION, MOST_ROUNDS, Reading, Terms
from scalesweep.core.values import as_list, to_integer
from scalesweep.core.wording import suggestion
from scalesweep.masking.secrets import Secrets, hosts_alone
from scalesweep.registry import STRATEGIES, TARGETS
from scalesweep.store.format import DEFAULT_RESULTS

MOST_GIVEN_ROUNDS = 10_000
OwnKeys = TypeVar("OwnKeys", bound=Keys)
Values = Annotated[
    Sequence[Any], PlainValidator(to_axis, json_schema_input_type=list[Any] | dict[str, float])
]
VariableName = Annotated[str, Field(pattern=r"^[^=\x00]+$")]
ResourceValue = Annotated[int | str, Field(union_mode="left_to_right")]


def _named(rule: dict[str, Any]) -> dict[str, Any]:
    if not rule:
        raise ValueError("this entry names no parameter, so it would exclude every point")
    return rule


def _rounds(given: Any) -> Any:
    if str(given).strip().lower() == "auto":
        return "auto"
    with suppress(ValueError):
        if 1 <= (count := to_integer(given)) <= MOST_GIVEN_ROUNDS:
            return count
    raise ValueError(f"expected 'auto' or a whole number from 1 to {MOST_GIVEN_ROUNDS:,}")


def _condition(text: str) -> str:
    conditions.names_used(text)
    return text


Conditions = Annotated[list[Annotated[Text, AfterValidator(_condition)]], BeforeValidator(as_list)]


class Measure(Keys):
    rounds: Annotated[Whole | Literal["auto"], BeforeValidator(_rounds)] = "auto"
    """Fresh processes per point: as many as the verdict needs, up to 20, or exactly this many."""
    least_rounds: Annotated[Whole, Field(le=MOST_ROUNDS)] = 1
    """Of `auto`. With 3, every ratio has an interval."""
    brief: bool = False
    """Of `auto`. Only the largest size gets further rounds, and none to narrow an interval."""
    quick: bool = False
    """A first look: one short round of each point of a grid. A full run goes on from it."""
    precision: Annotated[float, Field(gt=0, lt=1)] = DEFAULT_PRECISION
    """Times that differ by less than this share are ties. Changing it discards nothing."""
    paired: bool = True
    """Whether the settings of one problem take turns. If false, they run one after another."""
    once: bool = False
    """A single call with no warm-up, for long simulations."""
    cold: bool = False
    """The processor's caches are emptied before each call, outside the clock."""
    profile: Annotated[bool | Literal["auto"], AnyCase] = "auto"
    """Of the points that a verdict compares, within a tenth of the time. `true` takes them all."""
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0
    """Sampling budget per round."""
    timeout: Positive = 600
    """Seconds per round, with set-up and check."""
    memory_gb: Positive | None = None
    """Limit per round and node. The default is 80% of the machine."""
    placement: Annotated[Literal["compact", "spread"], AnyCase] = "compact"
    """Whether threads fill one socket first or alternate between sockets."""
    processes_per_node: Whole | None = None
    """On a cluster. The default puts all processes on one node, and as many ranks as fit."""
    batch: Whole = 1
    """On a cluster: how many points share an allocation. They still run one at a time."""


class EnvironmentConfig(Keys):
    python: Annotated[Text, Field(min_length=1)] | None = None
    """An interpreter, which is used as it is, or a version, which is found or installed."""
    install: Texts | None = None
    """What pip would take, for a new environment. A folder such as "." is built after each edit."""
    conda: Texts = []
    """Packages from conda-forge, which are installed before those."""
    build_env: dict[VariableName, Text] = {}
    """Variables for the builds of those folders."""


class TargetKeys:
    """What a config asks of a target, before anything is planned."""

    key: ClassVar[str]
    """The key of a sweep that chooses this target."""

    keys: ClassVar[type[Keys]]
    """That key, and the others that belong to it."""

    reading: ClassVar[type[Reading] | None] = None
    """With one, its descriptions must have `key` as their name, by which a manifest tells it."""

    adds_parameters: ClassVar[bool] = False
    is_probed: ClassVar[bool] = False
    """True if `compare` finds out by untimed calls which of its points a change can reach."""

    @classmethod
    def built_in_name(cls, sweep: "SweepConfig") -> str:
        """Set if what it measures is part of scalesweep, and none of the user's code."""
        return ""

    @classmethod
    def paths(cls, sweep: "SweepConfig", moved: Callable[[str], str]) -> dict[str, Any]:
        """Those of its keys that hold paths, with each of them moved."""
        return {}

    @classmethod
    def lines(cls, sweep: "SweepConfig") -> list[str]:
        """Other texts, in which files may be named."""
        return []


@dataclass(frozen=True, kw_only=True)
class StrategyKeys(Terms):
    """What a config asks of a strategy, before anything is planned."""

    keys: ClassVar[type[Keys]] = Keys

    @classmethod
    def check(cls, sweep: "SweepConfig") -> None:
        """Raises ValueError where its key does not go with the sweep's others."""


class SweepConfig(Keys):
    """The keys of every sweep. `sweep_model` adds those of the targets and strategies."""

    fixed: dict[str, Any] = {}
    """Values taken as they are, lists too."""
    grid: dict[str, Values] = {}
    """Every combination. A range such as {from: 8, to: 64, times: 2} stands for a list."""
    zip: dict[str, Values] = {}
    """Lists that move together, crossed with the grid."""
    exclude: Annotated[
        list[Annotated[dict[str, Any], AfterValidator(_named)]], BeforeValidator(as_list)
    ] = []
    """Points that match every value of an entry are left out."""
    where: Conditions = []
    """Conditions over the parameters, which every point meets."""
    settings: Texts | None = None
    """Parameters that say how a problem is run. Their values are ranked against each other."""
    size: Text | None = None
    """The parameter that sets the problem's size."""
    minimize: Texts = []
    """A column to rank by, in place of seconds. Several give the trade-off between them."""
    maximize: Texts = []
    limits: Conditions = []
    """Conditions on any columns. A point beyond one is correct, but is never recommended."""
    across: Texts = []
    """Parameters, such as a seed or a file, over all of whose values one setting is chosen."""
    predict: Annotated[list[dict[str, Any]], BeforeValidator(as_list), Field(max_length=20)] = []
    """Runs that are too large to try, each by its sizes and its `cores`."""
    measure: Measure = Measure()
    tolerance: Annotated[float, Field(ge=0)] | None = None
    """The largest error of an `ok` point. Changing it reruns nothing."""
    allow_inaccurate: bool = False
    """Lets `strict` pass inaccurate points."""
    allow_warm: bool = False
    """What earlier calls leave behind, such as a filled cache or a file, is meant to count."""
    outputs: Annotated[Literal["all", "summary", "none"], AnyCase] = "all"
    env: dict[VariableName, Text] = {}
    """Variables for the kernel's process. {name} stands for a parameter."""
    depends: Texts = []
    """Further files, folders or globs whose content is part of each point's id."""
    environments: Texts = []
    """Of the config's. Several are ranked against each other. The default is scalesweep's own."""
    resources: dict[str, ResourceValue] = {}
    """On a cluster: overrides for the job's resources."""
    _watched: list[str] = []
    _shares_points: bool = True

    @model_validator(mode="after")
    def _runs_one_thing_in_one_way(self) -> "SweepConfig":
        targets, strategies = self._chosen(TARGETS), self._chosen(STRATEGIES)
        if targets[1:]:
            raise ValueError(f"it has both a '{targets[0].key}' and a '{targets[1].key}'. Keep one")
        if not targets:
            raise ValueError(f"'{TARGETS.kinds[0].key}' is missing or empty. Give {_a_target()}")
        if strategies[1:]:
            one, other, *_ = strategies
            raise ValueError(f"it has both '{one.key}' and '{other.key}'. Keep one")
        for kind in TARGETS:
            for key in kind.keys.model_fields.keys() - {kind.key, *self.target.keys.model_fields}:
                if key in self.model_fields_set:
                    raise ValueError(
                        f"'{key}' belongs to a '{kind.key}', and this sweep has a "
                        f"'{self.target.key}'"
                    )
        self.strategy.check(self)
        return self

    def _chosen(self, kinds: Iterable[Any]) -> list[Any]:
        return [kind for kind in kinds if str(getattr(self, kind.key, None) or "").strip()]

    @property
    def target(self) -> type[TargetKeys]:
        return cast(type[TargetKeys], self._chosen(TARGETS)[0])

    @property
    def strategy(self) -> type[StrategyKeys]:
        return cast(type[StrategyKeys], [*self._chosen(STRATEGIES), *STRATEGIES][0])

    @property
    def goal(self) -> Goal:
        objectives = [Objective(name.strip()) for name in self.minimize]
        objectives += [Objective(name.strip(), is_maximized=True) for name in self.maximize]
        return Goal(
            objectives=list(dict.fromkeys(objectives)) or [TIME],
            limits=self.limits,
            across=list(dict.fromkeys(self.across)),
            watched=self._watched,
        )

    def compared(self, columns: Sequence[str], shares_points: bool) -> Self:
        """A copy in which a change of these columns between revisions counts too."""
        copy = self.model_copy()
        copy._watched, copy._shares_points = list(columns), shares_points
        return copy

    @property
    def shares_points(self) -> bool:
        """True if revisions whose code is the same are measured once for all."""
        return self._shares_points

    def own(self, keys: type[OwnKeys]) -> OwnKeys:
        """The same sweep, by the keys of one target or strategy."""
        assert isinstance(self, keys)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class is made at run time, so a job cannot import it by name."""
        return _blank_sweep, (), self.__getstate__()


class ReportConfig(Keys):
    title: Text = ""
    """The page's heading."""
    labels: dict[Text, Text] = {}
    """What figures and tables call a parameter, a column or a sweep."""
    formats: Annotated[
        list[Annotated[Literal["svg", "pdf", "png"], AnyCase]], BeforeValidator(as_list)
    ] = ["svg"]
    """Of the figures as files. PDF and PNG are as wide as a journal's column."""
    plot: Texts = []
    """Columns to draw, for each sweep that has them."""
    phases: Texts = []
    """Columns that are parts of the time, to draw as stacked bars."""


SweepName = Annotated[Text, Field(min_length=1, max_length=60)]


class Config(Keys):
    sweeps: dict[SweepName, SweepConfig]
    environments: dict[SweepName, EnvironmentConfig] = {}
    """Interpreters with their packages, which sweeps can name."""
    results: Annotated[Text, Field(min_length=1)] = str(DEFAULT_RESULTS)
    """The folder for the stores, the tables and the report."""
    machine: Text = "local"
    """A label. Points measured under different labels never mix."""
    measure: Measure = Measure()
    report: ReportConfig = ReportConfig()
    strict: bool = False
    """Exit non-zero if a point is neither ok nor skipped."""
    retry: bool = False
    """Measure failed points again."""
    keep_untraced: bool = False
    """Keep the results of points whose files cannot be traced, and go by `depends` for those."""
    node_cores: Whole | None = None
    """Physical cores of a cluster node: what `threads: all` means there."""
    max_points: Whole = 20_000
    """More points than this are refused."""
    calibrate: bool = True
    """Measure the machine's ceilings, once."""
    install_opencl: bool = True
    """Install PoCL into the user's cache if no OpenCL device passes the self-test."""

    @property
    def results_folder(self) -> Path:
        return results_folder(self.results)

    def recipes_for(self, sweep: SweepConfig) -> list[Recipe]:
        for name in sweep.environments:
            if name not in self.environments:
                hint = (
                    f"Add it at the top of the config: `environments: {{{name}: {{python: …}}}}`."
                )
                hint = suggestion(name, self.environments) if self.environments else hint
                raise ConfigError(f"environments: the config defines no '{name}'. {hint}")
        return [
            Recipe(
                name=name,
                python=given.python,
                install=None if given.install is None else tuple(given.install),
                conda=tuple(given.conda),
                build_env=tuple(given.build_env.items()),
                start=str(Path.cwd()),
            )
            for name, given in {
                name: self.environments[name] for name in sweep.environments
            }.items()
        ]

    def measure_for(self, sweep: SweepConfig) -> Measure:
        return self.measure.model_copy(update=sweep.measure.model_dump(exclude_unset=True))


def sweep_model() -> type[SweepConfig]:
    return _models(*TARGETS, SweepConfig, *STRATEGIES)[0]


def config_model() -> type[Config]:
    return _models(*TARGETS, SweepConfig, *STRATEGIES)[1]


@cache
def _models(*parts: Any) -> tuple[type[SweepConfig], type[Config]]:
    keys = dict.fromkeys(getattr(part, "keys", part) for part in reversed(parts))
    sweep: Any = create_model("SweepConfig", __base__=tuple(k for k in keys if k is not Keys))
    return sweep, create_model("Config", __base__=Config, sweeps=(dict[SweepName, sweep], ...))


def _blank_sweep() -> SweepConfig:
    return object.__new__(sweep_model())


def _a_target() -> str:
    return " or ".join(f"a '{kind.key}'" for kind in TARGETS)


def validate(given: Mapping[str, Any]) -> Config:
    try:
        config = config_model().model_validate(given)
    except ValidationError as error:
        explained = "\n".join(map(_explain, error.errors()))
        raise ConfigError(Secrets().in_value(hosts_alone(explained))) from None
    if not config.sweeps:
        raise ConfigError(f"'sweeps' is empty. Add a sweep with {_a_target()}.")
    return config


def _explain(problem: Any) -> str:
    path = [str(part) for part in problem["loc"]]
    place = "config"
    if len(path) > 1 and path[0] == "sweeps":
        place, path = f"sweep '{path[1]}'", path[2:]
    key, value = ".".join(path), problem["input"]
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] == "missing":
        return f"{place}: '{key}' is missing or empty."
    if not key and value is None:
        return f"{place} is empty. Give it {_a_target()}."
    shown = key if isinstance(value, Mapping) else f"{key} = {value!r}"
    ending = "" if reason.endswith("?") else "."
    return ": ".join(part for part in (place, shown, reason) if part) + ending
