"""Python's own compressors on its own source code. Each answer must unpack to the input."""

import bz2
import lzma
import zlib
from pathlib import Path
from typing import Literal

from scalesweep import Study, Trial

CODECS = {"zlib": zlib, "bz2": bz2, "lzma": lzma}


def prepare(variant: Literal["zlib", "bz2", "lzma"] = "zlib", level: int = 6) -> Trial:
    codec, library = CODECS[variant], Path(bz2.__file__).parent
    text = b"".join(path.read_bytes() for path in sorted(library.glob("a*.py")))
    options = {"zlib": {"level": level}, "bz2": {"compresslevel": level}, "lzma": {"preset": level}}
    return Trial(
        run=lambda: codec.compress(text, **options[variant]),
        check=lambda packed: codec.decompress(packed) == text,
        metrics=lambda packed: {"packed": len(packed)},
    )


STUDY = Study(settings=["level"], units={"packed": "B"})
