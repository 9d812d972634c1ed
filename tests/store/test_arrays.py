import tempfile
from pathlib import Path

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from scalesweep import Output
from scalesweep.worker import arrays as writer

KINDS = ["?", "u1", "i8", ">i4", "f2", "f4", "f8", "c16"]
SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=7)


@given(arrays.arrays(st.sampled_from(KINDS), SHAPES), st.integers(16, 400), st.booleans())
def test_zarr_reads_what_was_written(data, chunk_bytes, padded):
    data = data.T
    shape = [max(0, length - padded) for length in data.shape]
    output = Output(data, list("xyz")[: data.ndim], shape=shape)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "CHUNK_BYTES", chunk_bytes)
        writer.write_arrays(Path(folder), {"a": output})
        read = zarr.open_array(Path(folder) / "a", mode="r", zarr_format=2)[...]
    np.testing.assert_array_equal(read, data[tuple(map(slice, shape))])
    assert np.asarray(read).dtype.name == data.dtype.name
