"""PyTorch."""

import sys
from typing import Any

from scalesweep.runtimes.base import Runtime


class Torch(Runtime):
    packages = ("torch",)

    def finish(self, value: Any) -> None:
        if value.device.type != "cpu":
            getattr(sys.modules["torch"], value.device.type).synchronize(value.device)

    def to_host(self, value: Any) -> Any:
        return value.detach().cpu().numpy()
