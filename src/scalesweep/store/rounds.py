"""One round of one point: a zipped Zarr group whose attributes are a `Round`."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scalesweep.core.report import Status
from scalesweep.core.rounds import Round
from scalesweep.store.codec import from_fields, to_json
from scalesweep.store.format import DamagedStore, require_known_version


def pack(group: Path, found: Round, destination: Path) -> None:
    """Zips a folder of arrays with its round. The destination is whole or absent."""
    partial = group.with_suffix(".zip")
    with partial.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(".zgroup", json.dumps({"zarr_format": 2}))
            packing = zipfile.ZIP_DEFLATED if found.transcripts else zipfile.ZIP_STORED
            archive.writestr(".zattrs", to_json(found), packing)
            if found.status == Status.OK:
                for member in sorted(group.glob("*/*")):
                    archive.write(member, member.relative_to(group))
        file.flush()
        os.fsync(file.fileno())
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial.replace(destination)


@contextmanager
def noticing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
    ) as error:  # Flipped bits in a zip header can raise any of these.
        raise DamagedStore(f"{path} is damaged ({error}).") from error


def read_round(path: Path, *, verify: bool = False) -> Round:
    """With `verify`, every member is checked against its checksum."""
    with noticing_damage(path), zipfile.ZipFile(path) as archive:
        attributes = json.loads(archive.read(".zattrs"))
        require_known_version(attributes["format_version"], path)
        if verify:
            # A damaged length in the index can swallow the entries after it as a comment.
            swallowing = next(
                (entry.filename for entry in archive.infolist() if entry.comment), None
            )
            if broken := swallowing or archive.testzip():
                raise zipfile.BadZipFile(f"{broken} fails its checksum")
        return from_fields(Round, attributes)
