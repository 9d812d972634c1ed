"""A suite's benchmarks, from a process for each of its files."""

import sys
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
        self._has_spoken = False
        snapshot.callback(self._kept.save)

    def of_each(self, parts: list[Suite], env: dict[str, str]) -> dict[str, Listing]:
        """By file. Most that look like helpers have no benchmark, which one process can show."""
        helpers = [part for part in parts if part.looks_like_a_helper]
        sifted = self._of(helpers, env).benchmarks if helpers[1:] else None
        empty = set() if sifted is None else {e.file for e in helpers} - {e.file for e in sifted}
        return {part.file: self._of([part], env) for part in parts if part.file not in empty}

    def _of(self, parts: list[Suite], env: dict[str, str]) -> Listing:
        snapshot, found = self._snapshot, list[Benchmark]()
        key = [snapshot.shared(installation_digest), parts, env]
        if (listing := self._kept.get(key)) and still_holds(listing.traced, snapshot):
            return listing
        module = "scalesweep.worker.suite.listing"
        if not self._has_spoken:
            at = f" at {snapshot.workspace.commit[:10]}" * bool(snapshot.workspace.commit)
            print(f"Listing the benchmarks{at}.", file=sys.stderr, flush=True)
        self._has_spoken = True
        with Inspector(module, parts[0].file, env, snapshot.workspace) as process:
            for part in parts:
                try:
                    listed = process.ask(part)
                except ConfigError as error:
                    failed = [part.failed(str(error)) for part in parts]
                    return Listing(failed, TracedDependencies())
                assert isinstance(listed, Listed)
                found += [Benchmark(**fields) for fields in listed.benchmarks]
            listing = Listing(found, process.traced(snapshot.present))
        self._kept.put(key, listing)
        return listing
