import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalesweep import devices
from scalesweep.devices.fft import PencilFFT
from scalesweep.devices.mesh import split_over


def mapped(function, mesh):
    spec = split_over(mesh).spec
    return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=spec, out_specs=spec))


def test_known_ranks_and_groups():
    mesh = devices.make_mesh({"dp": 2, "tp": 4})
    found = [devices.placement(mesh, "tp", device) for device in jax.devices()]
    assert [(p.rank, p.group, p.size) for p in found] == [(n % 4, n // 4, 4) for n in range(8)]
    assert [device.id for device in found[5].members] == [4, 5, 6, 7]
    table = devices.placement_table(devices.make_mesh("2x2x2"), 1)
    assert np.asarray(table).reshape(8, 3).T.tolist() == [
        [0, 0, 1, 1, 0, 0, 1, 1],
        [0, 1, 0, 1, 2, 3, 2, 3],
        [2] * 8,
    ]
    assert {shard.data.shape for shard in table.addressable_shards} == {(1, 1, 1, 3)}


@settings(max_examples=12)
@given(
    st.sampled_from([(2, 3), (2, 2, 2), (1, 4), (5,), (2, 1, 2)]),
    st.permutations(range(8)),
    st.integers(0, 2),
)
def test_host_and_device_agree_with_real_communication_on_permuted_meshes(shape, order, axis):
    axis, count = axis % len(shape), math.prod(shape)
    mesh = devices.make_mesh(shape, devices=[jax.devices()[n] for n in order[:count]])

    def inside(own_id):
        heard = jax.lax.all_gather(own_id.ravel(), mesh.axis_names[axis], tiled=True)
        said = jnp.stack([devices.axis_rank(mesh, axis), devices.axis_group(mesh, axis)])
        return jnp.concatenate([said, devices.axis_members(mesh, axis), heard]).reshape(
            *own_id.shape, -1
        )

    for shard in mapped(inside, mesh)(mesh.device_ids).addressable_shards:
        place = devices.placement(mesh, axis, shard.device)
        members = [device.id for device in place.members]
        assert np.ravel(shard.data).tolist() == [place.rank, place.group, *members, *members]
        assert place.members[place.rank] == shard.device


@settings(max_examples=25)
@given(
    st.sampled_from([1, 2, 3, 8]),
    st.integers(1, 3),
    st.integers(0, 11),
    st.integers(0, 11),
    st.booleans(),
)
def test_halo_exchange_is_padding_and_reduction_its_transpose(
    count, length, before, after, periodic
):
    mesh, values = devices.make_mesh(count), np.arange(1.0, count * length + 1)
    whole = np.pad(values, (before, after), "wrap" if periodic else "constant")
    expected = np.concatenate(
        [whole[n * length :][: length + before + after] for n in range(count)]
    )
    found = mapped(
        lambda b: devices.exchange_halo(b, (before, after), "x", periodic=periodic), mesh
    )(values)
    np.testing.assert_array_equal(found, expected)
    weights = np.random.default_rng(0).random(len(expected))
    reduced = mapped(
        lambda b: devices.reduce_halo(b, (before, after), "x", periodic=periodic), mesh
    )(weights)
    np.testing.assert_allclose(reduced, np.bincount(expected.astype(int), weights)[1:])


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("1x1", (5, 6, 7)), ("2x4", (6, 4, 9)), ("8x1", (8, 5, 4)), ("1x3", (5, 6, 8))],
)
def test_pencil_fft_matches_numpy(layout, shape):
    field = np.random.default_rng(0).random(shape)

    def response(x, y, z):
        return 1 / (1 + x**2 + 2 * y**2 + 3 * z**2)

    def smooth(block):
        fft = PencilFFT(shape, "xy")
        return fft.inverse(fft.forward(block) * response(*fft.modes()))

    modes = np.ix_(*(np.fft.fftfreq(n, 1 / n) for n in shape))
    expected = np.fft.ifftn(np.fft.fftn(field) * response(*modes)).real
    np.testing.assert_allclose(
        mapped(smooth, devices.make_mesh(layout))(field), expected, atol=1e-14
    )


def test_too_few_devices_names_the_remedy():
    with pytest.raises(ValueError, match="JAX_NUM_CPU_DEVICES"):
        devices.make_mesh("4x4")
