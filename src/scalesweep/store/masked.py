"""Rounds and manifests as they are stored and shown: without secrets, and without our paths."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from scalesweep.core.points import Point, TracedDependencies
from scalesweep.core.rounds import Round
from scalesweep.core.sweeps import Manifest, Sweep
from scalesweep.masking.secrets import Secrets, from_home, mask_of
from scalesweep.masking.signs import is_setting_name

T = TypeVar("T")
Mask = Callable[[str], str]


def masked_round(found: Round, secrets: Secrets) -> Round:
    """All but its transcripts, which only their reading can mask without harm."""
    machine = replace(
        found.machine,
        environment=secrets.in_variables(found.machine.environment),
        compiler=secrets.in_prose(found.machine.compiler),
        modules=list(map(secrets.in_prose, found.machine.modules)),
    )
    return replace(
        found,
        message=secrets.in_prose(found.message),
        where_wrong=secrets.in_prose(found.where_wrong),
        warnings=_masked_texts(found.warnings, secrets.in_prose),
        flaws={flaw: secrets.in_prose(name) for flaw, name in found.flaws.items()},
        metrics=_masked_texts(
            found.metrics, lambda t: secrets.with_short_paths(secrets.in_value(t))
        ),
        parameters=_masked_texts(found.parameters, secrets.in_value),
        identity=replace(found.identity, env=secrets.in_variables(found.identity.env)),
        machine=machine,
        traced=_masked_trace(found.traced, found.identity.env, secrets),
    )


def masked_manifest(manifest: Manifest, secrets: Secrets) -> Manifest:
    def masked_sweep(sweep: Sweep) -> Sweep:
        values = partial(masked_parameters, secrets=secrets)
        study = sweep.study
        return replace(
            sweep,
            study=replace(
                study, plain=values(study.plain), given=study.given and values(study.given)
            ),
            points=masked_points(sweep.points, secrets),
            states=[replace(state, held=values(state.held)) for state in sweep.states],
            predict=list(map(values, sweep.predict)),
        )

    return replace(
        manifest,
        command=secrets.in_prose(manifest.command),
        sweeps=list(map(masked_sweep, manifest.sweeps)),
        calibration=masked_points(manifest.calibration, secrets),
    )


def masked_points(points: Sequence[Point], secrets: Secrets) -> list[Point]:
    in_value, in_prose = cache(secrets.in_value), cache(secrets.in_prose)
    return [
        replace(
            point,
            parameters=_masked_texts(point.parameters, in_value),
            unmeasured=point.unmeasured and (point.unmeasured[0], in_prose(point.unmeasured[1])),
        )
        for point in points
    ]


def masked_parameters(parameters: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    return _masked_texts(parameters, secrets.in_value)


def for_showing(text: str, rounds: Sequence[Round] = ()) -> str:
    """Masks a text that may come from an earlier release, whose rounds hold their variables."""
    if not text:
        return text
    stored = rounds[0].machine.environment | rounds[0].identity.env if rounds else {}
    variables = tuple(item for item in stored.items() if not is_setting_name(item[0]))
    return _secrets_here(Path.cwd(), variables).in_prose(text)


@lru_cache(maxsize=100)
def _secrets_here(_: Path, variables: tuple[tuple[str, str], ...]) -> Secrets:
    return Secrets.among(os.environ, variables)


def _masked_texts(value: T, mask: Mask) -> T:
    """Masks every text in a value. Keys are names that the config gives, and stay."""
    masked: Any = value
    if isinstance(value, str):
        masked = value if (text := mask(value)) == value else text
    elif isinstance(value, dict):
        masked = {key: _masked_texts(item, mask) for key, item in value.items()}
    elif isinstance(value, list):
        masked = [_masked_texts(item, mask) for item in value]
    return masked  # type: ignore[no-any-return]


def _masked_trace(
    traced: TracedDependencies, env: Mapping[str, str], secrets: Secrets
) -> TracedDependencies:
    """A program may try each of its words as a file, and one may be a token."""
    hidden = [value for value in env.values() if secrets.occur_in(value)]

    def masked(name: str) -> str | None:
        if traced.files.get(name, "") is None:
            for value in hidden:
                name = name.replace(value, mask_of(value))
            return None if secrets.occur_in(name) else from_home(name)
        return from_home(name)

    return replace(
        traced.renamed(masked),
        folder=_blanked_folder(traced),
        packages={n: mask_of(at) if at[:1] == "/" else at for n, at in traced.packages.items()},
        programs={n: at for n, at in traced.programs.items() if at or not secrets.occur_in(n)},
        build=traced.build and _masked_trace(traced.build, env, secrets),
    )


def with_real_names(traced: TracedDependencies, env: Mapping[str, str]) -> TracedDependencies:
    """Undoes the masking of a stored round's missing files, given its point's variables."""
    for value in env.values():
        mask = mask_of(value)
        files = {name.replace(mask, value): digest for name, digest in traced.files.items()}
        traced = replace(traced, files=files)
    return traced


def _blanked_folder(traced: TracedDependencies) -> str:
    """Of the project's path it keeps what it takes to find the same files after a move."""
    outside = [name for name in traced.names if name.startswith("/")]
    blanked = (
        str(above.joinpath(*["_"] * depth))
        for depth, above in enumerate(Path(traced.folder).parents, 1)
        if any(name.startswith(f"{above}/".replace("//", "/")) for name in outside)
    )
    return from_home(next(blanked, traced.folder if traced.folder[:1] == "~" else ""))
