"""The config's keys. The JSON schema is generated from these models."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from scalesweep import conditions
from scalesweep.config.errors import ConfigError
from scalesweep.config.ranges import to_axis
from scalesweep.model.sweeps import DEFAULT_PRECISION
from scalesweep.targets.function.planning import built_in_studies
from scalesweep.wording import suggestion
from scalesweep.worker.function.values import as_list, to_integer

MOST_GIVEN_ROUNDS = 10_000
MOST_LISTED_REVISIONS = 100
AnyCase = BeforeValidator(lambda value: "none" if value is None else str(value).strip().lower())
Count = Annotated[int, Field(ge=1), BeforeValidator(to_integer)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Values = Annotated[
    Sequence[Any], PlainValidator(to_axis, json_schema_input_type=list[Any] | dict[str, float])
]
Text = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
_COMMAND_KEYS = ("build", "launcher", "templates", "read", "time", "time_unit", "require", "agree")
Resource = Annotated[int | str, Field(union_mode="left_to_right")]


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
    conditions.names_in(text)
    return text


def _study_name(name: str) -> str:
    return name.lower() if name.lower() in built_in_studies() else name


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys such as {', '.join(list(cls.model_fields)[:3])}")
        for key, value in given.items():
            if key not in cls.model_fields:
                shown = "" if isinstance(value, Mapping) else f" (value {value!r})"
                raise ValueError(f"unknown key '{key}'{shown}. {suggestion(key, cls.model_fields)}")
        return {key: value for key, value in given.items() if value is not None}


class Measure(Keys):
    rounds: Annotated[Count | Literal["auto"], BeforeValidator(_rounds)] = "auto"
    """Fresh processes per point: as many as the verdict needs, up to 20, or exactly this many."""
    precision: Annotated[float, Field(gt=0, lt=1)] = DEFAULT_PRECISION
    """Times that differ by less than this share are ties. Changing it discards nothing."""
    paired: bool = True
    """Whether the settings of one problem take turns. If false, they run one after another."""
    once: bool = False
    """A single call with no warm-up, for long simulations."""
    profile: bool = False
    """One more round of each correct point, untimed and under py-spy. It reruns no other."""
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0
    """Sampling budget per round."""
    timeout: Positive = 600
    """Seconds per round, with set-up and check."""
    memory_gb: Positive | None = None
    """Limit per round and node. The default is 80% of the machine."""
    placement: Annotated[Literal["compact", "spread"], AnyCase] = "compact"
    """Whether threads fill one socket first or alternate between sockets."""
    processes_per_node: Count | None = None
    """On a cluster. The default puts all processes on one node, and as many ranks as fit."""
    batch: Count = 1
    """On a cluster: how many points share an allocation. They still run one at a time."""


class ReadFrom(Keys):
    pattern: Text
    """A regular expression. Its first group, in its last match, is the value."""
    file: Text | None = None
    """A file that the run writes. The default is the program's output."""


def _pattern_alone(given: Any) -> Any:
    return {"pattern": given} if isinstance(given, str) else given


def _by_own_names(given: Any) -> Any:
    return given if isinstance(given, Mapping) else {Path(str(f)).name: f for f in as_list(given)}


class SearchConfig(Keys):
    points: Count | None = None
    """How many settings to measure, per problem."""
    minutes: Positive | None = None
    """How long to go on, per problem."""
    seed: Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(to_integer)] = 0

    @model_validator(mode="after")
    def _has_a_budget(self) -> "SearchConfig":
        if not (self.points or self.minutes):
            raise ValueError("it needs 'points' or 'minutes', as in {points: 100}")
        return self


class FindConfig(Keys):
    smallest: Text | None = None
    """The parameter whose smallest qualifying value is wanted."""
    largest: Text | None = None
    faster: dict[str, Any] = {}
    """A value qualifies if this setting is clearly faster. The default is that it is correct."""
    than: dict[str, Any] = {}

    @property
    def along(self) -> str:
        return self.smallest or self.largest or ""

    @model_validator(mode="after")
    def _asks_one_question(self) -> "FindConfig":
        if bool(self.smallest) == bool(self.largest):
            raise ValueError("it needs one of 'smallest' and 'largest', as in {smallest: halo}")
        if self.faster.keys() != self.than.keys():
            raise ValueError(
                "'faster' and 'than' must name the same parameters, as in "
                "faster: {threads: 2}, than: {threads: 1}"
            )
        return self


class SweepConfig(Keys):
    study: Annotated[Text, AfterValidator(_study_name)] = ""
    """A built-in name, my_kernel.py or package.module."""
    command: Text = ""
    """In place of a study: a shell line, in which {name} stands for a parameter."""
    build: Text = ""
    """A shell line that makes the command's program in the folder {out}."""
    launcher: Text | None = None
    """What {launch} stands for, in place of mpiexec or srun."""
    templates: Annotated[dict[str, Text], BeforeValidator(_by_own_names)] = {}
    """Input files whose placeholders are filled, and which are put into {scratch}."""
    read: dict[str, Annotated[ReadFrom, BeforeValidator(_pattern_alone)]] = {}
    """Values to take from the command's output, by name."""
    time: Text | None = None
    """The one of those that is the program's own clock. The default is the wall clock."""
    time_unit: Annotated[Literal["s", "ms", "us", "µs", "ns", "min", "h"], AnyCase] = "s"
    require: Texts = []
    """Conditions on those values that a correct run meets."""
    agree: Texts = []
    """Those of them that must be within `tolerance` of the plain setting's."""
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
    where: Annotated[
        list[Annotated[Text, AfterValidator(_condition)]], BeforeValidator(as_list)
    ] = []
    """Conditions over the parameters, which every point meets."""
    search: SearchConfig | None = None
    """Measures only the settings that are most likely to win."""
    find: FindConfig | None = None
    """Bisects along one parameter."""
    revisions: Annotated[Texts, Field(min_length=1, max_length=MOST_LISTED_REVISIONS)] | None = None
    """Git revisions or `working`, or one range such as v1.0..HEAD. Each point runs at each."""
    settings: Texts | None = None
    """Parameters that say how a problem is run. Their values are ranked against each other."""
    size: Text | None = None
    """The parameter that sets the problem's size."""
    measure: Measure = Measure()
    tolerance: Annotated[float, Field(ge=0)] | None = None
    """The largest error of an `ok` point. Changing it reruns nothing."""
    allow_inaccurate: bool = False
    """Lets `strict` pass inaccurate points."""
    outputs: Annotated[Literal["all", "summary", "none"], AnyCase] = "all"
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Text] = {}
    """Variables for the kernel's process. {name} stands for a parameter."""
    depends: Texts = []
    """Further files, folders or globs whose content is part of each point's id."""
    resources: dict[str, Resource] = {}
    """On a cluster: overrides for the job's resources."""

    @model_validator(mode="after")
    def _runs_one_thing(self) -> "SweepConfig":
        if self.study and self.command:
            raise ValueError("it has both a 'study' and a 'command'. Keep one")
        if not self.study and not self.command.strip():
            raise ValueError("'study' is missing or empty. Give a 'study' or a 'command'")
        if (aims := [key for key in ("search", "find", "revisions") if getattr(self, key)])[1:]:
            raise ValueError(f"it has both '{aims[0]}' and '{aims[1]}'. Keep one")
        if self.revisions and self.is_built_in:
            raise ValueError(f"'{self.study}' is built in, so it has no 'revisions' of yours")
        for key in _COMMAND_KEYS:
            if self.study and key in self.model_fields_set:
                raise ValueError(f"'{key}' belongs to a 'command', and this sweep has a 'study'")
        return self

    @model_validator(mode="after")
    def _sweeps_the_rivals(self) -> "SweepConfig":
        """A crossover measures its two settings, whatever else the grid lists for them."""
        if self.find:
            for name, faster in self.find.faster.items():
                if name in self.fixed or name in self.zip or name == self.find.along:
                    raise ValueError(
                        f"find: '{name}' is in 'faster', so it needs an axis of its own"
                    )
                self.grid[name] = [self.find.than[name], faster]
        return self

    @property
    def explores(self) -> bool:
        return bool(self.search or self.find or self.revisions)

    @property
    def is_built_in(self) -> bool:
        return self.study in built_in_studies()


class ReportConfig(Keys):
    title: Text = ""
    """The page's heading."""
    labels: dict[Text, Text] = {}
    """What figures and tables call a parameter, a column or a sweep."""
    formats: Annotated[
        list[Annotated[Literal["svg", "pdf", "png"], AnyCase]], BeforeValidator(as_list)
    ] = ["svg"]
    """Of the figures as files. PDF and PNG are as wide as a journal's column."""


class Config(Keys):
    sweeps: dict[Annotated[Text, Field(min_length=1, max_length=60)], SweepConfig]
    machine: Text = "local"
    """A label. Points measured under different labels never mix."""
    measure: Measure = Measure()
    report: ReportConfig = ReportConfig()
    strict: bool = False
    """Exit non-zero if a point is neither ok nor skipped."""
    retry: bool = False
    """Measure failed points again."""
    node_cores: Count | None = None
    """Physical cores of a cluster node: what `threads: all` means there."""
    max_points: Count = 20_000
    """More points than this are refused."""
    calibrate: bool = True
    """Measure the machine's ceilings, once."""
    install_opencl: bool = True
    """Install PoCL into the user's cache if no OpenCL device passes the self-test."""

    def measure_for(self, sweep: SweepConfig) -> Measure:
        return self.measure.model_copy(update=sweep.measure.model_dump(exclude_unset=True))


def validate(given: Mapping[str, Any]) -> Config:
    try:
        config = Config.model_validate(given)
    except ValidationError as error:
        raise ConfigError("\n".join(map(_explain, error.errors()))) from None
    if not config.sweeps:
        raise ConfigError("'sweeps' is empty. Add a sweep with a 'study' or a 'command'.")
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
        return f"{place} is empty. Give it a 'study' or a 'command'."
    shown = key if isinstance(value, Mapping) else f"{key} = {value!r}"
    ending = "" if reason.endswith("?") else "."
    return ": ".join(part for part in (place, shown, reason) if part) + ending
