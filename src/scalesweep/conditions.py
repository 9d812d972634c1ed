"""Conditions over named values, such as `residual < 1e-8 and steps <= 2 * n`."""

import ast
import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import simpleeval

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


def names_in(condition: str) -> set[str]:
    """Raises ValueError for what is no condition."""
    nodes = list(ast.walk(_tree(condition)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
    return names - _TRUTHS.keys()


def holds(condition: str, values: Mapping[str, Any]) -> bool:
    """Raises ValueError where these values give it no answer."""
    evaluator = simpleeval.SimpleEval(names={**_TRUTHS, **values}, functions=_FUNCTIONS)
    try:
        return bool(evaluator.eval(condition, previously_parsed=_tree(condition)))
    except (ArithmeticError, TypeError, simpleeval.InvalidExpression) as error:
        raise ValueError(str(error)) from None
