"""Conditions over named values, such as `residual < 1e-8 and steps <= 2 * n`."""

import ast
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, product
from typing import Any

import simpleeval

from scalesweep.core.values import is_same, spelled_number
from scalesweep.core.wording import assignments, label

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "log2": math.log2,
}
_TRUTHS = {"true": True, "false": False}
_ALLOWED = (
    *(ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Call, ast.Name, ast.Constant, ast.Load),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.And, ast.Or, ast.Not),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.USub, ast.UAdd),
)
_GRAMMAR = f"Use + - * / // % **, comparisons, and, or, not, and {', '.join(_FUNCTIONS)}."
LONGEST = 1000
_MOST_REMEMBERED = 100_000


@cache
def _tree(condition: str) -> ast.expr:
    if len(condition) > LONGEST:
        raise ValueError(f"longer than {LONGEST:,} characters, the limit.")
    try:
        tree = ast.parse(" ".join(condition.split("\n")).strip(), mode="eval").body
    except SyntaxError:
        raise ValueError(f"not a condition such as 'x < 1' or 'x == 2'. {_GRAMMAR}") from None
    for node in ast.walk(tree):
        is_unknown = isinstance(node, ast.Call) and ast.unparse(node.func) not in _FUNCTIONS
        if is_unknown or not isinstance(node, _ALLOWED):
            raise ValueError(f"it holds more than a condition may. {_GRAMMAR}")
    if isinstance(tree, ast.BinOp | ast.Constant | ast.Call):
        raise ValueError("it compares nothing. Write it like 'x < 1'.")
    return tree


def names_used(condition: str) -> set[str]:
    """Raises ValueError for what is no condition."""
    nodes = list(ast.walk(_tree(condition)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
    return names - _TRUTHS.keys()


def texts_in(condition: str) -> Iterator[tuple[str, str]]:
    """Each name that is compared with a text, and that text."""
    for node in ast.walk(_tree(condition)):
        if isinstance(node, ast.Compare):
            parts = list(ast.walk(node))
            constants = [part.value for part in parts if isinstance(part, ast.Constant)]
            names = [part.id for part in parts if isinstance(part, ast.Name)]
            yield from product(names, [text for text in constants if isinstance(text, str)])


@cache
def names_of_texts(condition: str) -> set[str]:
    """The names that are compared with a text."""
    return {name for name, _ in texts_in(condition)}


def holds(condition: str, values: Mapping[str, Any]) -> bool:
    """Raises ValueError where these values give it no answer."""
    evaluator = _evaluator()
    texts = names_of_texts(condition)
    evaluator.names = _TRUTHS | {
        n: v if n in texts else spelled_number(v) for n, v in values.items()
    }
    try:
        return bool(evaluator.eval(condition, previously_parsed=_tree(condition)))
    except (ArithmeticError, TypeError, simpleeval.InvalidExpression) as error:
        raise ValueError(str(error)) from None


def bounds(limits: Sequence[str], name: str) -> tuple[bool, bool]:
    """Whether those on that name alone keep it from being very low, and from being very high."""
    own = [limit for limit in limits if names_used(limit) == {name}]
    try:
        low, high = (not all(holds(limit, {name: x}) for limit in own) for x in (-1e99, 1e99))
    except ValueError:
        return False, False
    return low, high


def shortfall(condition: str, values: Mapping[str, Any]) -> float:
    """How far it is from holding: from 0, through the relative gap of a comparison, to 1."""

    def of(node: ast.expr) -> float:
        if isinstance(node, ast.Compare) and holds(ast.unparse(node), values):
            return 0.0
        if isinstance(node, ast.BoolOp):
            return (max if isinstance(node.op, ast.And) else min)(map(of, node.values))
        if not isinstance(node, ast.Compare):
            return 1.0
        sides = [_evaluator().eval("", side) for side in (node.left, *node.comparators)]
        if not all(isinstance(side, int | float) and math.isfinite(side) for side in sides):
            return 1.0
        gaps = (abs(a - b) / (abs(a) + abs(b) or 1) for a, b in pairwise(sides))
        return float(min(gaps))

    return of(_tree(condition))


@cache
def _evaluator() -> simpleeval.SimpleEval:
    return simpleeval.SimpleEval(functions=_FUNCTIONS)


class Sieve:
    """A sweep's `where` and `exclude`. They see each value as a table shows it."""

    def __init__(
        self, where: Sequence[str] = (), exclude: Sequence[Mapping[str, Any]] = ()
    ) -> None:
        self.where = {condition: sorted(names_used(condition)) for condition in where}
        self.exclude = exclude
        self.names = set[str]().union(*self.where.values(), *exclude)
        self._answers: dict[tuple[Any, ...], bool] = {}

    def passes(self, values: Mapping[str, Any]) -> bool:
        """Raises ValueError where a condition has no answer. An earlier one can guard a later."""
        for rule in self.exclude:
            if all(is_same(label(values[name]), label(rule[name])) for name in rule):
                return False
        return all(self._holds(condition, values) for condition in self.where)

    def _holds(self, condition: str, values: Mapping[str, Any]) -> bool:
        used = {name: label(values[name]) for name in self.where[condition]}
        key = (condition, *used.values())
        if (answer := self._answers.get(key)) is None:
            try:
                answer = holds(condition, used)
            except ValueError as error:
                raise ValueError(
                    f"where: '{condition}' cannot be worked out with {assignments(used)}: {error}."
                ) from None
            if len(self._answers) < _MOST_REMEMBERED:
                self._answers[key] = answer
        return answer
