"""Prints the config's JSON schema: python -m scalesweep.config.schema"""

import json
from typing import Any

from scalesweep.config.keys import config_model


def schema() -> dict[str, Any]:
    """Of a clean config.

    The workflow also reads the looser spellings that config/README.md lists.
    """
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **config_model().model_json_schema(),
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
