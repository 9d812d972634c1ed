"""Which folders' files count."""

from scalesweep.core.workspaces import Workspace
from scalesweep.identity.places import Area, Places


def test_the_folder_of_a_slurm_step_is_no_input(tmp_path):
    places = Places.of(Workspace(folder=str(tmp_path)))
    assert places.area_around(f"{tmp_path}/n1/pmix.1.4/pmix_dstor_ds12/sm.lock") is Area.IGNORED
    assert places.area_around(f"{tmp_path}/pmix/input.txt") is Area.USERS
