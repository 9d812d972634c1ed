"""Where a project says that its requirements come from, in the tables of uv or of Poetry."""

import json
import re
from typing import Any

from packaging.markers import Marker

from scalesweep.config.errors import ConfigError
from scalesweep.core.values import as_list
from scalesweep.environments.declared import Declared, as_pip_takes_it, name_of
from scalesweep.store.digests import digest
from scalesweep.store.format import ENVIRONMENTS, write_whole

Table = dict[str, Any]


def from_their_sources(entries: list[str], project: Declared, workspace: Declared) -> list[str]:
    """The entries of an `install`, with all that they need in turn from anywhere but the index."""
    members = {each.name: each for each in [workspace, *workspace.members]}
    chosen = [n for e in entries if e[:1] == "." for n in re.findall(r"[\w.-]+(?=[],])", e)]
    needed = [*entries, *project.requirements, *(e for n in chosen for e in project.extras[n])]
    needed += [name for name, given in _of_poetry(project) if not given.get("optional")]
    waiting, found = [(project, entry) for entry in needed], dict[str, list[str]]()
    for needer, entry in waiting:
        name, extras = name_of(entry), "".join(re.findall(r"^[\w. -]+(\[.*?\])", entry))
        owner = needer if _source_of(name, needer) else workspace
        source = _source_of(name, owner)
        if name in found or not name or not (source or name in members):
            continue
        path = owner.folder / source["path"] if "path" in source else None
        if other := Declared(path) if path and path.is_dir() else members.get(name):
            waiting += [(other, each) for each in other.requirements]
            built = [as_pip_takes_it(other.folder) + extras]
            found[name] = built if other.is_built else other.requirements
        else:
            found[name] = [str(path) if path else _at_an_address(entry, source, owner)]
    entries = [*entries, *(entry for own in found.values() for entry in own)]
    entries = [e for e in entries if name_of(e) not in found or e in found[name_of(e)]]
    indexes = (each for at in (project, workspace) for each in _indexes(at))
    return entries + [
        f"--{'default-' * each.get('default', False)}index {each['url']}"
        for each in indexes
        if not each.get("explicit")
    ]


def _source_of(name: str, project: Declared) -> Table:
    uvs = (s for n, s in project.at("tool", "uv", "sources").items() if name_of(n) == name)
    poetrys = (s for n, s in _of_poetry(project) if name_of(n) == name)
    choices = [
        *(each for source in uvs for each in as_list(source)),
        *({"index": each["source"]} for each in poetrys if "source" in each),
    ]
    return next((s for s in choices if "marker" not in s or Marker(s["marker"]).evaluate()), {})


def _of_poetry(project: Declared) -> list[tuple[str, Table]]:
    """Its requirements that are given by more than a version."""
    given = project.at("tool", "poetry", "dependencies").items()
    return [(name, each) for name, own in given for each in as_list(own) if isinstance(each, dict)]


def _indexes(project: Declared) -> list[Table]:
    """As uv lists them."""
    uvs = project.at("tool", "uv")
    return [
        *uvs.get("index", ()),
        *({"url": url} for url in uvs.get("extra-index-url", ())),
        *({"url": url, "default": True} for url in as_list(uvs.get("index-url") or [])),
        *(
            each | {"explicit": each.get("priority") in ("explicit", "supplemental")}
            for each in project.at("tool", "poetry", "source")
            if "url" in each
        ),
    ]


def _at_an_address(requirement: str, source: Table, owner: Declared) -> str:
    name = name_of(requirement)
    if str(source.get("index")).lower() == "pypi":
        return requirement
    for index in _indexes(owner) if "index" in source else ():
        if index.get("name") == source["index"]:
            return _pinned(requirement, index["url"])
    if not source.keys() & {"git", "url"}:
        raise ConfigError(f"{owner.folder / 'pyproject.toml'}: the source of {name} is not there.")
    address = source.get("url") or f"git+{source['git']}"
    address += "".join(f"@{source[key]}" for key in ("rev", "tag", "branch") if key in source)
    below = source.get("subdirectory")
    return f"{name} @ {address}" + (f"#subdirectory={below}" if below else "")


def _pinned(requirement: str, index: str) -> str:
    """An entry by which it comes from that index alone, which uv takes only from such a file."""
    file = ENVIRONMENTS / "pinned" / digest([requirement, index])[:12] / "pyproject.toml"
    lines = [
        f'project = {{name = "pinned", version = "0", dependencies = {json.dumps([requirement])}}}',
        "tool.uv.workspace = {}",
        f'tool.uv.sources."{name_of(requirement)}".index = "own"',
        f'tool.uv.index = [{{name = "own", url = {json.dumps(index)}, explicit = true}}]',
    ]
    write_whole(ENVIRONMENTS / ".gitignore", "*\n")
    write_whole(file, "\n".join(lines))
    return f"-r {file}"
