import numpy as np
import pytest
import xarray as xr
from zarr.storage import ZipStore

import scalesweep

PLANETS = """\
Three bodies
Name;Mass;x;y;z;vx;vy;vz
Sun;1;0;0;0;0;0;0
Väinö b;0,001;1;0;0;0;1;0
=Moon;0;0;2;0;-0,7;0;0
"""


@pytest.mark.system
def test_outputs_are_selected_by_their_coordinates_and_a_coarse_dt_is_not_recommended(project):
    project.write("planets.csv", PLANETS)
    universe = {"mesh": 8, "box": 24, "steps": 2, "converged_steps": 0, "snapshots": [0.5, 1]}
    sweeps = {
        "nbody": {"fixed": {"initial": "planets.csv", "duration": 60}, "grid": {"dt": [2, 0.01]}},
        "particle_mesh": {"fixed": universe | {"variant": "xla"}},
        "gpe": {"fixed": {"shape": [10, 12], "dx": 0.5, "steps": 2, "variant": "numpy"}},
        "stencil": {"fixed": {"size": [4, 3], "spacing": 0.1}},
    }
    project.configure(
        {name: {"study": name} | sweep for name, sweep in sweeps.items()},
        measure={"seconds": 0.01, "rounds": 1},
    )
    project.run()
    summary = project.summary()
    assert set(summary["status"]) == {"ok"}, summary["message"].tolist()
    paths = {row.study: project.folder / row.store for row in summary.itertuples()}
    stored = {study: scalesweep.open_point(path) for study, path in paths.items()}

    orbits = summary[summary["study"] == "nbody"].set_index("dt")
    assert orbits.loc[0.01, "verdict"] == "best"
    assert "The energy changed" in orbits.loc[2, "message"]
    assert stored["nbody"]["body"].values.tolist() == ["Sun", "Väinö b", "=Moon"]
    assert stored["nbody"]["position"].sel(time=0, body="=Moon", component="y") == 2

    density = stored["particle_mesh"]["density"]
    assert density.dims == ("snapshot", "x", "y", "z")
    assert density.sel(a=0.5, x=3, y=6, z=21) == density.values[0, 1, 2, 7]
    assert density["x"].attrs["units"] == "Mpc/h"
    with ZipStore(paths["particle_mesh"], mode="r") as store:
        assert "a" in xr.open_zarr(store, consolidated=False)["power"].coords

    assert stored["gpe"]["psi"].sel(y=0, x=0.5) == stored["gpe"]["psi"].values[5, 7]
    np.testing.assert_allclose(stored["stencil"]["result"]["x"], [0, 0.1, 0.2, 0.3])
