"""The secrets that a config and the shell hold."""

import os

from scalesweep.config.keys import Config
from scalesweep.masking import Secrets, is_secret_name
from scalesweep.worker.placeholders import names_in


def secrets_of(config: Config) -> Secrets:
    declared, texts = list[tuple[str, str]](), list[str]()
    for sweep in config.sweeps.values():
        declared += [(name, text) for name, text in sweep.env.items() if not names_in(text)]
        texts += [*sweep.env.values(), *sweep.target.lines(sweep)]
        feeding = {
            n for name, text in sweep.env.items() if is_secret_name(name) for n in names_in(text)
        }
        axes = {name: [value] for name, value in sweep.fixed.items()} | sweep.grid | sweep.zip
        for name, values in axes.items():
            # A range may be too long to go through, and holds only numbers.
            typed = [v for v in values if isinstance(v, str)] if isinstance(values, list) else []
            texts += [value for value in typed if "://" in value]
            if is_secret_name(name) or name in feeding:
                declared += [
                    ("secret", value) for value in typed if not value.startswith(("<", "["))
                ]
    texts += [entry for each in config.environments.values() for entry in each.install or ()]
    return Secrets.among(os.environ, declared, texts)
