"""The worker's half of the toy target in test_registries.py."""

from scalesweep import Trial
from scalesweep.worker.function.round import FunctionWorker


class FormulaWorker(FunctionWorker):
    def load(self, threads):
        seconds = eval(self.order.task["formula"], dict(self.order.parameters))
        return lambda: Trial(run=lambda: 1, expected=lambda: 1, seconds=lambda _: seconds)
