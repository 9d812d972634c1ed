"""A point's id, once the files that its stored rounds really used are taken into account.

Those files are known only after a round, so they cannot be part of the first id. When one has
changed, the point gets a further id: the first with an ending. The old rounds stay, as they do
after any other edit, and count again if the edit is undone. So stale builds run before planning
ends.
"""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from scalesweep.core.contests import Case, Task
from scalesweep.core.points import TracedDependencies
from scalesweep.core.rounds import Round
from scalesweep.identity.hardware import FACTS, PROCESSOR
from scalesweep.identity.places import is_the_systems
from scalesweep.identity.present import Changes, Present, other_hardware, seen_from_a_login_node
from scalesweep.masking.secrets import masks_in
from scalesweep.store.cache import Cache
from scalesweep.store.digests import digest
from scalesweep.store.format import PRUNED, DamagedStore, store_name
from scalesweep.store.index import StoreIndex
from scalesweep.store.masked import with_real_names
from scalesweep.store.rounds import read_round

_SEPARATOR = "_"


@dataclass(frozen=True)
class _Index:
    """Of one folder of stores, so that planning need not open them."""

    traces: dict[str, TracedDependencies] = field(default_factory=dict)
    """By digest. Each is only a part of a round's, since many points share most of theirs."""
    stores: dict[str, str] = field(default_factory=dict)
    """Those digests, by a store's id, round and stamp."""


class BuiltTask(Task):
    """A task whose program comes from a build."""

    @abstractmethod
    def products(self, case: Case, present: Present, processor: str) -> dict[str, str] | None:
        """The digests of its build's output on such a processor, or None if that is not current."""


@dataclass
class _Generation:
    """The stored rounds of one id."""

    traces: dict[str, TracedDependencies] = field(default_factory=dict)
    measured_ns: int = 0

    @property
    def has_a_build(self) -> bool:
        return any(traced.build for traced in self.traces.values())


class Generations:
    def __init__(self, store_index: StoreIndex, present: Present) -> None:
        self._store_index, self._present = store_index, present
        self._kept = Cache("generations", _Index, spare=100)
        self._generations_in = cache(self._survey)
        self._changes: dict[object, Changes] = {}
        self._masked: dict[str, bool] = {}

    def current(self, case: Case) -> Case:
        """Pruned rounds count like any other, and those under the id that it gets come back."""
        if not (stored := self._generations_in(case.folder).get(case.id)):
            return case
        own, built, doubted = dict[str, Changes](), dict[str, Changes](), list[str]()
        for key, each in stored.items():
            own[key] = self._changed(each, case, "round")
            built[key] = self._changed(each, case, "build") if each.has_a_build else {}
            if not (own[key] or built[key]):
                return self._under(key, case)
            doubted += [] if own[key] else [key]
        is_alike = {key: self._is_built_alike(stored[key], case) for key in doubted}
        if valid := next((key for key in doubted if is_alike[key]), None):
            return self._under(valid, case)
        changes = {key: own[key] | built[key] for key in stored}
        # Hardware says more than the libraries that differ with it.
        fewest = min(changes.values(), key=len)
        changed = min(fewest, key=lambda name: (name not in FACTS, is_the_systems(name), name))
        renamed = _renamed(case, case.id + _SEPARATOR + digest(changes)[:6])
        return replace(renamed, changed=changed, awaits_its_build=None in is_alike.values())

    def _under(self, point_id: str, case: Case) -> Case:
        self._store_index.take_back(case.folder, point_id)
        return case if point_id == case.id else _renamed(case, point_id)

    def _changed(self, generation: _Generation, case: Case, part: str) -> Changes:
        """On a cluster the job's resources are in the id, and this host is not the machine."""
        changed: Changes = {}
        is_local, env = not case.identity.nodes, case.identity.env
        for name, whole in generation.traces.items():
            if (traced := whole if part == "round" else whole.build) is None:
                continue
            key = name, part, is_local, *(env.items() if self._has_masks(name, traced) else env)
            if key not in self._changes:
                self._changes[key] = self._present.changes(with_real_names(traced, env), case.shell)
                self._changes[key] |= other_hardware(traced) if is_local else {}
            changed |= self._changes[key]
        return changed if is_local else seen_from_a_login_node(changed, generation.measured_ns)

    def _has_masks(self, name: str, traced: TracedDependencies) -> bool:
        if name not in self._masked:
            self._masked[name] = bool(masks_in(" ".join(traced.files)))
        return self._masked[name]

    def _is_built_alike(self, generation: _Generation, case: Case) -> bool | None:
        """Whether the present build has the output that these rounds used. None if it is stale."""
        used = [traced for traced in generation.traces.values() if traced.build]
        if not (isinstance(case.task, BuiltTask) and all(traced.products for traced in used)):
            return False  # The build had failed.
        processor = used[0].hardware.get(PROCESSOR, "")
        if (made := case.task.products(case, self._present, processor)) is None:
            return None
        return all(traced.products.items() <= made.items() for traced in used)

    def _survey(self, folder: str) -> dict[str, dict[str, _Generation]]:
        """By first id and then by stored id."""
        before, index = self._kept.get(folder) or _Index(), _Index()
        found: dict[str, dict[str, _Generation]] = {}
        last_parts, last = list[TracedDependencies](), dict[str, TracedDependencies]()
        places = (folder, f"{PRUNED}/{folder}")
        stored = [
            (*each, place) for place in places for each in self._store_index.points(place).items()
        ]
        for point_id, stamps, place in sorted(stored, key=lambda each: each[0]):
            generations = found.setdefault(first_id(point_id), {})
            generation = generations.setdefault(point_id, _Generation())
            for round_index, stamp in stamps.items():
                name = f"{point_id} {round_index} {stamp}"
                if keys := before.stores.get(name):
                    traces = {key: before.traces[key] for key in keys.split()}
                else:
                    parts = self._read(store_name(place, point_id, round_index))
                    if parts != last_parts:  # Most rounds of a sweep have the same.
                        last_parts, last = parts, {digest(part)[:12]: part for part in parts}
                    traces = last
                index.stores[name] = " ".join(traces)
                index.traces.update(traces)
                generation.traces.update(traces)
                generation.measured_ns = max(generation.measured_ns, stamp[1])
        if index.stores != before.stores:
            self._kept.put(folder, index)
            self._kept.save()
        return found

    def _read(self, store: str) -> list[TracedDependencies]:
        """The user's own files apart from all else, which is mostly the same for a whole sweep."""
        with suppress(DamagedStore, FileNotFoundError):  # It is measured again in any case.
            traced = with_its_processor(read_round(self._store_index.results / store))
            own = {name: was for name, was in traced.files.items() if not is_the_systems(name)}
            rest = {name: was for name, was in traced.files.items() if name not in own}
            return [
                replace(traced, files=rest, covered={}),
                TracedDependencies(files=own, folder=traced.folder),
            ]
        return [TracedDependencies()]


def first_id(point_id: str) -> str:
    return point_id.partition(_SEPARATOR)[0]


def with_its_processor(found: Round) -> TracedDependencies:
    """A round that never started names none, and that of its trace stands."""
    named = {PROCESSOR: found.machine.processor} if found.machine.processor else {}
    return replace(found.traced, hardware=found.traced.hardware | named)


def _renamed(case: Case, point_id: str) -> Case:
    return replace(case, point=replace(case.point, id=point_id))
