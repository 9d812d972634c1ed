"""The tests of a pytest suite that use the fixture `benchmark`, as pytest itself finds them."""

import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from scalesweep.worker.function.loading import import_from
from scalesweep.worker.importing import borrow
from scalesweep.worker.suite.questions import Benchmark, Suite
from scalesweep.worker.tracing.inside import searching

FIXTURE = "benchmark"
_OTHER_TIMERS = ("benchmark", "codspeed")
_IN_THE_WAY = ("cacheprovider", "faulthandler", "pytest_cov", "randomly", "timeout", "xdist")
_BESIDE_SCALESWEEP = ("jaxtyping", "platformdirs", "zarr")
_OPTIONS = [
    *(f"-pno:{name}" for name in (*_OTHER_TIMERS, *_IN_THE_WAY, *_BESIDE_SCALESWEEP)),
    *("-pno:xdist.looponfail", "--capture=no", "--quiet", "--no-header", "--tb=short"),
    "--assert=plain",  # A rewritten module is read from a cache, and its source goes unseen.
    *("--override-ini=addopts=", "--override-ini=required_plugins="),
    *(f"-Wignore::pytest.Pytest{kind}Warning" for kind in ("Config", "UnknownMark")),
]


class Plugin:
    """It stands in for pytest-benchmark."""

    def __init__(self, suite: Suite, fixture: object = None) -> None:
        self._suite, self._fixture = suite, fixture
        self._failure: BaseException | None = None
        self.items: dict[str, Any] = {}

    def run(self, *options: str) -> None:
        """Raises what kept the file from being collected."""
        borrow(self._suite.lent)
        import_from([str(Path.cwd())])
        os.environ.pop("PYTEST_ADDOPTS", None)
        try:
            import pytest
        except ModuleNotFoundError as error:
            error.msg += ". Run `pip install pytest`, or add it to the environment's `install`."
            raise

        fixtures = ModuleType("scalesweep_fixtures")
        vars(fixtures)[FIXTURE] = pytest.fixture(name=FIXTURE)(lambda: self._fixture)
        arguments = [*_OPTIONS, *self._suite.options, *options, self._suite.file]
        vars(fixtures)["pytest_make_collect_report"] = pytest.hookimpl(hookwrapper=True)(_collect)
        code = pytest.main(arguments, [self, fixtures])
        if self._failure:
            raise self._failure
        if code in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
            raise SystemExit(1)  # It has given its reason, which the log then ends with.

    def pytest_configure(self, config: Any) -> None:
        config.addinivalue_line("markers", f"{FIXTURE}: options of pytest-benchmark")

    def pytest_plugin_registered(self, plugin: Any) -> None:
        """A conftest may implement pytest-benchmark's hooks, which nobody has declared here."""
        for name in dir(plugin):
            if name.startswith("pytest_benchmark_"):
                for hook in getattr(self._manager.hook, name).get_hookimpls():
                    hook.optionalhook = True

    def pytest_addhooks(self, pluginmanager: Any) -> None:
        self._manager = pluginmanager

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            error = call.excinfo.value
            self._failure = error.__cause__ or error

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for item in items:
            if FIXTURE in getattr(item, "fixturenames", ()):
                self.items[
                    f"{self._suite.name_of(item.path)}::{item.nodeid.partition('::')[2]}"
                ] = item


def _collect(collector: Any) -> Iterator[None]:
    """On the way to its one file pytest lists every folder, of which nothing else matters."""
    with searching(collector.path.is_dir()):
        yield


def benchmarks(suite: Suite) -> list[Benchmark]:
    (plugin := Plugin(suite)).run("--collect-only")
    return [Benchmark(name=name, file=suite.file) for name in plugin.items]
