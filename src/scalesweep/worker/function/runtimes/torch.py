"""PyTorch."""

import sys
from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime


class Torch(Runtime):
    packages = ("torch",)

    def finish(self, value: Any) -> None:
        if value.device.type != "cpu":
            getattr(sys.modules["torch"], value.device.type).synchronize(value.device)

    def to_host(self, value: Any) -> Any:
        tensor = value.detach().cpu()
        if str(tensor.dtype) != "torch.bfloat16":
            return tensor.numpy()
        from ml_dtypes import bfloat16  # NumPy has no such type of its own. JAX brings this one.

        return tensor.float().numpy().astype(bfloat16)
