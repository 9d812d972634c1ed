"""The project's pytest, with its config and its plugins, less what would get in a timer's way."""

from argparse import ArgumentError
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pytest

around = pytest.hookimpl(hookwrapper=True, tryfirst=True)
OPTIONS = [
    *("--capture=no", "--quiet", "--no-header", "--tb=short"),
    "--assert=plain",  # A rewritten module is read from a cache, and its source goes unseen.
    "--override-ini=required_plugins=",
    "--override-ini=faulthandler_timeout=0",  # A rival stands still while the others take turns.
    *(f"-Wignore::pytest.Pytest{kind}Warning" for kind in ("Config", "UnknownMark")),
]
_ASKING_FOR_BENCHMARKS = ["--benchmark-only", "--benchmark-enable", "--codspeed"]
_FLAGS = [
    *_ASKING_FOR_BENCHMARKS,
    *("--benchmark-disable-gc", "--benchmark-disable", "--benchmark-skip"),
]
"""Those of the replaced timers' options that count here, or that a conftest tends to ask about."""
_SETTLED: dict[str, Any] = {
    **dict.fromkeys(["benchmark_skip", "benchmark_disable", "pyargs", "doctestmodules"], False),
    **dict.fromkeys(["usepdb", "trace", "lf", "stepwise", "cacheclear", "testmon"], False),
    **dict.fromkeys(["looponfail", "forked", "distload", "memray", "profile"], False),
    **dict.fromkeys(["xmlpath", "htmlpath", "report_log"], None),
    **{"numprocesses": 0, "reruns": 0, "randomly_seed": 0},
}
"""So that one test runs once, in this process and at full speed, and writes no report."""
_RESTARTING_OR_STOPPING = ("timeout", "rerunfailures", "flaky")


def arguments(file: str, options: list[str]) -> list[str]:
    return [*OPTIONS, *_ASKING_FOR_BENCHMARKS, *options, file]


class Settling:
    def __init__(self, file: str) -> None:
        self._file = file

    def pytest_addoption(self, pluginmanager: Any) -> None:
        """Under their names, so that the timers are not loaded and yet seem to be there."""
        for name in ("benchmark", "codspeed"):
            pluginmanager.register(object(), name)

    @around
    def pytest_load_initial_conftests(
        self, early_config: Any, parser: Any, args: list[str]
    ) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = []  # Coverage starts within this hook.
        yield
        _declare_the_timers_options(parser)
        unknown = parser.parse_known_and_unknown_args(args)[1]
        args[:] = [word for word in args if word not in unknown or word == self._file]

    @around
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        vars(config.option).update(_SETTLED)
        config.args[:] = [self._file]
        yield

    def pytest_sessionstart(self, session: Any) -> None:
        """By now they have declared their markers, which a strict config asks for."""
        for name in _RESTARTING_OR_STOPPING:
            if plugin := session.config.pluginmanager.get_plugin(name):
                session.config.pluginmanager.unregister(plugin)
        if cache := getattr(session.config, "cache", None):
            cache.set = lambda key, value: None  # The user's list of failed tests stays.


def _declare_the_timers_options(parser: Any) -> None:
    actions = dict.fromkeys(_FLAGS, "store_true") | {"--benchmark-timer": "store"}
    for option, action in actions.items():
        with suppress(ValueError, ArgumentError):  # A conftest or a plugin has declared it.
            parser.addoption(option, action=action)
