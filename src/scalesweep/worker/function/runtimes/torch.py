"""PyTorch. Its own wait is for devices that are not CUDA's."""

import sys
from typing import Any

from scalesweep.worker.function.runtimes.base import Runtime


class Torch(Runtime):
    packages = ("torch",)
    is_drained_with_cuda = True

    def may_be_unfinished(self, value: Any) -> bool:
        return _is_tensor(value) and value.device.type not in ("cpu", "meta")

    def finish(self, value: Any) -> None:
        getattr(sys.modules["torch"], value.device.type).synchronize(value.device)

    def to_host(self, value: Any) -> Any:
        if not _is_tensor(value):
            return value
        tensor = value.to_dense()
        if str(tensor.dtype) != "torch.bfloat16":
            return tensor.numpy(force=True)
        import numpy as np

        # NumPy has no such type, and an environment with PyTorch may lack the package that adds it.
        return tensor.float().numpy(force=True).view(np.dtype("f4", metadata={"name": "bfloat16"}))


def _is_tensor(value: Any) -> bool:
    return isinstance(value, sys.modules["torch"].Tensor)
