"""A suite's benchmarks, from a process that imports it."""

from dataclasses import dataclass
from pathlib import Path

from scalesweep.identity.snapshot import Snapshot
from scalesweep.model.points import TracedDependencies
from scalesweep.store.cache import Cache
from scalesweep.targets.function.asking import Inspector, installation_digest
from scalesweep.targets.suite.finding import sources_in
from scalesweep.worker.suite.questions import Benchmark, Listed, Suite


@dataclass(frozen=True)
class Listing:
    benchmarks: list[Benchmark]
    traced: TracedDependencies
    """The listing is kept until something in it changes."""


def listing_of(suite: Suite, python_path: str, snapshot: Snapshot) -> Listing:
    kept = Cache("suites", Listing, spare=16)
    # A trace shows no file that is new.
    files = {name: snapshot.content_digest(Path(name)) for name in sources_in(Path(suite.root))}
    key = [snapshot.shared(installation_digest), suite, python_path, files]
    if (listing := kept.get(key)) and not snapshot.present.changes(listing.traced):
        return listing
    module = "scalesweep.worker.suite.listing"
    with Inspector(module, suite.root, python_path, snapshot.workspace) as process:
        listed = process.ask(suite)
        assert isinstance(listed, Listed)
        found = [Benchmark(**fields) for fields in listed.benchmarks]
        listing = Listing(found, process.traced(snapshot.present))
    kept.put(key, listing)
    kept.save()
    return listing
