"""The secrets that a config and the shell hold."""

import os
from dataclasses import replace

from scalesweep.config.fields import texts_among
from scalesweep.config.keys import Config, SweepConfig
from scalesweep.core.placeholders import names_in
from scalesweep.masking.secrets import Secrets
from scalesweep.masking.signs import is_secret_name, is_suspect_name, looks_random


def secrets_of(config: Config) -> Secrets:
    declared, texts, labels = list[tuple[str, str]](), list[str](), set[str]()
    for sweep in config.sweeps.values():
        declared += [(name, text) for name, text in sweep.env.items() if not names_in(text)]
        texts += [*sweep.env.values(), *sweep.target.lines(sweep)]
        given = sweep.fixed | sweep.grid | sweep.zip
        for name, value in ((key, text) for key in given for text in texts_among(given[key])):
            if _is_secret(name, value, sweep):
                declared.append(("secret", value))
            elif name not in sweep.fixed:
                labels.add(value)
            texts += [value] * ("://" in value)
    texts += [entry for each in config.environments.values() for entry in each.install or ()]
    found = Secrets.among(os.environ, declared, texts)
    # A password may be the same as a setting's name, by which the verdict must still call it.
    return replace(
        found,
        certain=[value for value in found.certain if value not in labels],
        suspected=[*(value for value in found.certain if value in labels), *found.suspected],
    )


def _is_secret(name: str, value: str, sweep: SweepConfig) -> bool:
    """Goes by the parameter's name, and by those of the variables that it fills."""
    if value.startswith(("<", "[")):  # A language model's `eos_token`.
        return False
    names = [name, *(variable for variable, text in sweep.env.items() if name in names_in(text))]
    is_suspect = name in sweep.fixed and any(map(is_suspect_name, names)) and looks_random(value)
    return is_suspect or any(map(is_secret_name, names))
