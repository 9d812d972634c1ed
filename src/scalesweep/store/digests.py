"""Digests that stay the same from one release to the next."""

import hashlib
import json
from pathlib import Path
from typing import Any

from scalesweep.store.names import hashed_fields


def digest(value: Any) -> str:
    """Of JSON values, and of types that have stored names."""
    text = json.dumps(value, sort_keys=True, default=hashed_fields)
    return bytes_digest(text.encode())


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
