"""Reading config files without YAML's guesses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from scalesweep.config.errors import ConfigError
from scalesweep.core.values import Quoted

DEFAULT_CONFIG = Path("config/config.yaml")
DEEPEST = 30
MOST_REPEATED = 100_000
"""The values that aliases may stand for, all told."""
_TOO_DEEP = f"values are nested more than {DEEPEST} deep, the limit."
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Leaves scalars as text until their type is known: to YAML, `010` is 8 and `no` is false."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise ConfigError(
                    f"duplicate key '{name}' on lines {lines[name]} and {line}. Keep one of them."
                )
            lines[name] = line
        return super().construct_mapping(node, deep)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        text: str = self.construct_scalar(node)
        return Quoted(text) if node.style else text


_TextLoader.add_constructor("tag:yaml.org,2002:str", _TextLoader.construct_text)


@dataclass
class _Extent:
    """Of a value, were its aliases written out."""

    anchor: str | None
    values: int = 1
    depth: int = 0


def _check_extent(text: bytes) -> None:
    """A few lines of aliases can stand for billions of values, so this builds none."""
    unfinished, anchored, repeated = [_Extent(None)], dict[str | None, _Extent](), 0
    for event in yaml.parse(text, _TextLoader):
        line = f"line {event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Extent(event.anchor, depth=1))
            ended = _Extent(None, values=0)
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = unfinished.pop()
            anchored[ended.anchor] = ended
        elif isinstance(event, yaml.AliasEvent):
            if any(outer.anchor == event.anchor for outer in unfinished):
                raise ConfigError(
                    f"{line}: the alias *{event.anchor} is inside what it stands for."
                )
            ended = anchored.get(event.anchor, _Extent(None))
            repeated += ended.values
        else:
            ended = _Extent(None)
        unfinished[-1].values += ended.values
        unfinished[-1].depth = max(unfinished[-1].depth, ended.depth + 1)
        if len(unfinished) - 1 + ended.depth > DEEPEST:
            raise ConfigError(f"{line}: {_TOO_DEEP}")
        if repeated > MOST_REPEATED:
            raise ConfigError(
                f"{line}: the aliases stand for more than {MOST_REPEATED:,} values, the limit."
            )


def read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_bytes()
        _check_extent(text)
        content = yaml.load(text, _TextLoader)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ConfigError) as error:
        # On one line, libyaml reads ahead to a limit of its own.
        reason = _TOO_DEEP if "maximum nesting depth" in str(error) else error
        raise ConfigError(f"{path}: {reason}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: a config is a mapping with the key 'sweeps'.")
    return content


def read_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """As they follow --config."""
    found = {}
    for key, equals, value in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise ConfigError(f"--config {key}: expected KEY=VALUE.")
        try:
            _check_extent(value.encode())
            found[key] = yaml.load(value, _TextLoader)
        except yaml.YAMLError as error:
            raise ConfigError(f"--config {key}: {error}") from None
    return found


def merge(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Later layers win, key by key."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge([merged[key], value]) if nested else value
    return merged
