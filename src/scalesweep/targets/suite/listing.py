"""A suite's benchmarks, from a process for each of its files."""

from dataclasses import dataclass

from scalesweep.config.errors import ConfigError
from scalesweep.core.points import TracedDependencies
from scalesweep.identity.snapshot import Snapshot
from scalesweep.store.cache import Cache
from scalesweep.targets.function.asking import Inspector, installation_digest, still_holds
from scalesweep.worker.suite.questions import Benchmark, Listed, Suite


@dataclass(frozen=True)
class Listing:
    benchmarks: list[Benchmark]
    traced: TracedDependencies
    """What importing the file has used. The listing is kept until something in it changes."""


class Listings:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._kept = snapshot, Cache("suites", Listing, spare=1000)
        snapshot.callback(self._kept.save)

    def of(self, part: Suite, env: dict[str, str]) -> Listing:
        snapshot = self._snapshot
        key = [snapshot.shared(installation_digest), part, env]
        if (listing := self._kept.get(key)) and still_holds(listing.traced, snapshot):
            return listing
        module = "scalesweep.worker.suite.listing"
        with Inspector(module, part.file, env, snapshot.workspace) as process:
            try:
                listed = process.ask(part)
            except ConfigError as error:
                return Listing([part.failed(str(error))], TracedDependencies())
            assert isinstance(listed, Listed)
            found = [Benchmark(**fields) for fields in listed.benchmarks]
            listing = Listing(found, process.traced(snapshot.present))
        self._kept.put(key, listing)
        return listing
