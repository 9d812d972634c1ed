"""Rounds and manifests as they are stored and shown: without secrets, and without our paths."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from scalesweep.masking.secrets import Secrets, from_home, mask_of
from scalesweep.masking.signs import is_setting_name
from scalesweep.model.points import Point, TracedDependencies
from scalesweep.model.rounds import Round
from scalesweep.model.sweeps import Manifest, Sweep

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
        warnings=_masked_texts(found.warnings, secrets.in_prose),
        metrics=_masked_texts(
            found.metrics, lambda t: secrets.with_short_paths(secrets.in_value(t))
        ),
        parameters=_masked_texts(found.parameters, secrets.in_value),
        identity=replace(found.identity, env=secrets.in_variables(found.identity.env)),
        machine=machine,
        traced=_without_secret_names(_portable(found.traced), found.identity.env, secrets),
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


def _without_secret_names(
    traced: TracedDependencies, env: Mapping[str, str], secrets: Secrets
) -> TracedDependencies:
    """Each word of a failed command is noted as a missing file, and one may be a token."""
    files = {}
    for name, digest in traced.files.items():
        if digest is None:
            for value in filter(secrets.occur_in, env.values()):
                name = name.replace(value, mask_of(value))
        if digest or not secrets.occur_in(name):
            files[name] = digest
    return replace(traced, files=files)


def with_real_names(traced: TracedDependencies, env: Mapping[str, str]) -> TracedDependencies:
    """Undoes the masking of a stored round's missing files, given its point's variables."""
    files = traced.files
    for value in env.values():
        mask = mask_of(value)
        files = {name.replace(mask, value): digest for name, digest in files.items()}
    return replace(traced, files=files)


def _portable(traced: TracedDependencies) -> TracedDependencies:
    """Of the project's path it keeps what it takes to find the same files after a move."""
    folder, outside = Path(traced.folder), [name for name in traced.files if name.startswith("/")]
    blanked = (
        str(above.joinpath(*["_"] * depth))
        for depth, above in enumerate(folder.parents, 1)
        if any(Path(name).is_relative_to(above) for name in outside)
    )
    return replace(
        traced,
        files={from_home(name): digest for name, digest in traced.files.items()},
        folder=from_home(next(blanked, "")),
        packages={
            n: mask_of(at) if at.startswith("/") else at for n, at in traced.packages.items()
        },
    )
