"""Which source files and libraries a study depends on, and digests of them."""

import ast
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeGuard

from scalesweep.core.environments import OURS, Environment
from scalesweep.store.digests import content_digest, digest

PACKAGE = Path(__file__).parents[1]
HEADER = re.compile(r"\.(h|hh|hpp|hxx|h\+\+|cuh|inc|inl|[ti]pp|tcc|fh|fi|def)$", re.IGNORECASE)
COMPILED_SOURCE = re.compile(
    r"\.(c|cc|cpp|cxx|c\+\+|f|f\d\d|for|fy?pp|cuf?|cl|hip|ispc|s|asm|pyx|rs|go)$|" + HEADER.pattern,
    re.IGNORECASE,
)
RECIPE = re.compile(r"\.(sh|py|mk|cmake)$|makefile|cmakelists|make\.inc$", re.IGNORECASE)
COMPILER = re.compile(
    r"(\S*[/-])?(mpi(i?[cf]\w*|c\+\+)|g?cc|CC|[gc]\+\+|clang(\+\+)?|gfortran|flang|f9\d|ftn|ic(p?[cx])"
    r"|if(ort|x)|nv(cc?|c\+\+|fortran)|hipcc|rustc)(-[\d.]+|\.mpich|\.openmpi)?"
)
KERNEL_CODE = ("studies", "kernels", "devices", "inputs")
_FACTS = ("settings", "plain", "size", "approximations", "limits", "units")
"""The fields of `Study` that no round depends on."""


def is_engine_file(path: Path) -> bool:
    """Such a file counts by the method's version, so that an upgrade alone reruns nothing."""
    is_kernel = any(path.is_relative_to(PACKAGE / part) for part in KERNEL_CODE)
    return path.is_relative_to(PACKAGE) and not is_kernel


def is_source(path: str) -> bool:
    """True for a compiled source, a script or a Makefile, going by its name."""
    return bool(COMPILED_SOURCE.search(path) or RECIPE.search(path.rpartition("/")[2]))


def is_recipe(file: str) -> bool:
    """A Makefile or a script, which may read variables."""
    with Path(file).open("rb") as content:
        return bool(RECIPE.search(file)) or content.read(2) == b"#!"


def plain_path(name: str) -> str:
    """One spelling for a file, and one that stays the same when the working directory moves."""
    path = Path(os.path.normpath(name))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def source_digest(path: Path) -> str:
    """For Python, comments, docstrings, layout and the report's facts do not count."""
    if path.suffix != ".py":
        return content_digest(path)
    try:
        tree = syntax_tree(path)
    except (SyntaxError, ValueError):  # It may be written for a newer Python.
        return content_digest(path)
    if not any(
        _names_the_facts(node) and isinstance(node.ctx, ast.Load) for node in ast.walk(tree)
    ):
        before = _names_read(tree)
        tree.body = [node for node in tree.body if _is_left_without_facts(node)]
        only_for_facts = before - _names_read(tree)
        tree.body = [node for node in tree.body if not _sets_one_of(only_for_facts, node)]
    return digest(ast.dump(tree))


def _names_read(tree: ast.Module) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _sets_one_of(names: set[str], node: ast.stmt) -> bool:
    """To a literal, which can have no other effect."""
    if not isinstance(node, ast.Assign) or any(isinstance(n, ast.Call) for n in ast.walk(node)):
        return False
    return all(ast.unparse(target) in names for target in node.targets)


def _names_the_facts(node: Any) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and node.id == "STUDY"


def _is_left_without_facts(node: ast.stmt) -> bool:
    """Takes the facts, and the imports that they need, out of a statement."""
    if isinstance(node, ast.Import):
        node.names = [alias for alias in node.names if alias.name != "scalesweep"]
        return bool(node.names)
    if isinstance(node, ast.ImportFrom) and node.module == "scalesweep":
        node.names = [alias for alias in node.names if alias.name != "Study"]
        return bool(node.names)
    if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(call := node.value, ast.Call):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if _names_the_facts(target) and ast.unparse(call.func).endswith("Study"):
            call.keywords = [keyword for keyword in call.keywords if keyword.arg not in _FACTS]
            return bool(call.keywords or call.args)
    return True


def syntax_tree(path: Path) -> ast.Module:
    tree = ast.parse(path.read_bytes(), str(path))
    for node in _statements(tree):
        is_scope = isinstance(
            node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        )
        if is_scope:
            node.body = [child for child in node.body if not _is_bare_text(child)]
    return tree


def _is_bare_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _statements(node: Any) -> Iterator[Any]:
    """Every statement that can run, at any depth."""
    yield node
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    blocks = ("orelse",) if only_for_types else ("body", "orelse", "finalbody", "handlers", "cases")
    for block in blocks:
        for child in getattr(node, block, ()):
            yield from _statements(child)


@dataclass
class ImportClosure:
    """The closure of a module's import statements, found without running any of them."""

    folders: Sequence[str]
    environment: Environment = OURS
    files: dict[str, Path] = field(default_factory=dict)
    """Local source by module name, so that no absolute path enters an id."""
    libraries: set[str] = field(default_factory=set)
    """Top-level names of the installed packages."""
    own_packages: set[str] = field(default_factory=lambda: {"scalesweep"})
    _opened: set[str] = field(default_factory=set)

    def add_module(self, name: str) -> None:
        top = name.partition(".")[0]
        chain = list(find_module(name, self.folders, self.environment))
        if not chain or (top not in self.own_packages and _is_installed(chain[0][1])):
            if top not in sys.stdlib_module_names:
                self.libraries.add(top)
            return
        for found, spec in chain:
            if spec.has_location and spec.origin:
                self.add_file(found, Path(spec.origin))
        if found in self.files and found not in self._opened:
            self._add_lazy_names(found)

    def _add_lazy_names(self, package: str) -> None:
        """A package that imports its names on first use declares them under TYPE_CHECKING."""
        self._opened.add(package)
        if (path := self.files[package]).name == "__init__.py":
            for imported in _imported_names(ast.walk(self._tree(path)), package):
                self.add_module(imported)

    def add_file(self, name: str, path: Path) -> None:
        if name in self.files or is_engine_file(path):
            return
        self.files[name] = path
        if path.suffix != ".py":
            return
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for opencl_source in path.parent.glob("*.cl"):
            self.files[f"{package}/{opencl_source.name}"] = opencl_source
        for imported in _imported_names(_statements(self._tree(path)), package):
            self.add_module(imported)

    def _tree(self, path: Path) -> ast.Module:
        """Another Python may read what this one cannot. Its rounds then trace the imports."""
        with suppress(*() if self.environment.is_ours else [SyntaxError]):
            return syntax_tree(path)
        return ast.Module([], [])


def find_module(
    name: str, folders: Sequence[str], environment: Environment = OURS
) -> Iterator[tuple[str, ModuleSpec]]:
    """Each package on the way to a module, and the module, as far as they exist."""
    found, *rest = name.split(".")
    spec = PathFinder.find_spec(found, list(folders))
    if spec is None or not spec.has_location:  # A bare folder does not hide an installed package.
        standard = found in sys.stdlib_module_names or found in ("", "__main__")
        installed = None if standard else _installed_spec(found, environment)
        spec = installed if standard or spec is None or (installed and installed.origin) else spec
    while spec is not None:
        yield found, spec
        if not rest:
            return
        found = f"{found}.{rest[0]}"
        spec = PathFinder.find_spec(rest.pop(0), list(spec.submodule_search_locations or ()))


def _installed_spec(top: str, environment: Environment) -> ModuleSpec | None:
    if environment.is_ours or top == PACKAGE.name:
        return find_spec(top)
    return PathFinder.find_spec(top, list(environment.folders))


def _is_installed(spec: ModuleSpec) -> bool:
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(place).parts)


def _imported_names(nodes: Iterator[Any], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = (
                package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            )
            base = [part for part in (*parents, node.module) if part]
            yield from (".".join([*base, alias.name]) for alias in node.names)


def built_in_studies() -> list[str]:
    names = (path.stem for path in (PACKAGE / "studies").glob("[a-z]*.py"))
    return sorted(name for name in names if not name.endswith("_report"))
