"""Where, when and with what the points were measured."""

from dataclasses import dataclass

from scalesweep.analysis.table import SweepTable
from scalesweep.core.report import Machine


@dataclass(frozen=True)
class Provenance:
    hosts: list[tuple[Machine, list[str]]]
    """Each kind of machine, with the names of its hosts."""
    versions: dict[str, str]
    compilers: list[str]
    modules: list[str]
    days: str


def provenance(tables: list[SweepTable]) -> Provenance:
    rounds = [found for table in tables for result in table.results for found in result.rounds]
    kinds: dict[tuple[str, str | None, str], list[Machine]] = {}
    versions: dict[str, set[str]] = {}
    for found in rounds:
        if (machine := found.machine).processor:
            kinds.setdefault((machine.processor, machine.device, machine.system), []).append(
                machine
            )
        for name, version in found.identity.libraries.items():
            versions.setdefault(name, set()).add(version)
    days = sorted({found.started[:10] for found in rounds})
    return Provenance(
        hosts=[(alike[0], sorted({m.host for m in alike})) for alike in kinds.values()],
        versions={name: " and ".join(sorted(found)) for name, found in sorted(versions.items())},
        compilers=sorted({found.machine.compiler for found in rounds} - {""}),
        modules=sorted({module for found in rounds for module in found.machine.modules}),
        days=" to ".join(dict.fromkeys(days[:1] + days[-1:])),
    )
