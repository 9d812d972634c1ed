"""Masking the text among a round's outputs, where xarray may have noted an address or a command."""

import json
import re
from pathlib import Path
from typing import Any

from scalesweep.masking.secrets import Secrets, mask_of
from scalesweep.masking.signs import SHORTEST, is_ordinary, is_secret_name, looks_random

_NAMES = ("_ARRAY_DIMENSIONS", "coordinates")
_OF_A_TOKENIZER = re.compile(r"(bos|eos|pad|unk|sep|cls|mask|special|top|next)_token")
_SHORTEST_AMONG_WORDS = 12


def mask_outputs(arrays: Path, secrets: Secrets) -> None:
    """`arrays` is the folder that the worker has written, whose chunks are not compressed."""
    for path in arrays.glob("*/.zattrs"):
        given = json.loads(path.read_bytes())
        names = {key: given[key] for key in _NAMES if key in given}
        if (masked := _masked_attribute("", given, secrets) | names) != given:
            path.write_text(json.dumps(masked))
        _mask_labels(path.parent, secrets)


def _is_named_as_a_secret(name: str, text: str) -> bool:
    is_named_so = is_secret_name(name) and not _OF_A_TOKENIZER.fullmatch(name)
    return is_named_so and len(text) >= SHORTEST and not is_ordinary(text)


def _name_below(outer: str, key: str) -> str:
    """What stands below a name such as `credentials` is a secret, whatever its own key."""
    return outer if is_secret_name(outer) and not is_secret_name(key) else key


def _masked_item(name: str, item: Any, secrets: Secrets) -> Any:
    """An item of a list may be a pair, such as a header's name and its value."""
    match item:
        case [str(header), str(text)] if is_secret_name(header) and looks_random(text):
            item = [header, mask_of(text)]
    return _masked_attribute(name, item, secrets)


def _masked_attribute(name: str, value: Any, secrets: Secrets) -> Any:
    match value:
        case dict():
            return {
                secrets.in_value(key): _masked_attribute(_name_below(name, key), item, secrets)
                for key, item in value.items()
            }
        case list():
            return [_masked_item(name, item, secrets) for item in value]
        case str():
            return mask_of(value) if _is_named_as_a_secret(name, value) else secrets.in_prose(value)
    return value


def _mask_labels(array: Path, secrets: Secrets) -> None:
    layout = json.loads((array / ".zarray").read_bytes())
    if layout["dtype"][1] != "U":
        return
    import numpy as np

    chunks = {path: np.fromfile(path, layout["dtype"]) for path in array.glob("[0-9]*")}
    labels = {label for chunk in chunks.values() for label in chunk.tolist()} - {""}
    hidden = {text for text in labels if _is_named_as_a_secret(array.name, text)}
    if array.name == "token" and hidden != labels:  # A vocabulary has plain words among its labels.
        hidden = {t for t in hidden if looks_random(t) and len(t) >= _SHORTEST_AMONG_WORDS}
    masks = {text: mask_of(text) for text in hidden}
    if secrets.in_value(whole := "\n".join(labels)) != whole:  # One search is much quicker.
        masks = {text: secrets.in_value(text) for text in labels} | masks
    if masks:
        layout["dtype"] = np.array([*labels, *masks.values()]).dtype.str
        for path, chunk in chunks.items():
            np.array([masks.get(text, text) for text in chunk.tolist()], layout["dtype"]).tofile(
                path
            )
        (array / ".zarray").write_text(json.dumps(layout))
