"""Hosts and devices that the tests have only as stand-ins."""

import errno
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pytest

from in_process import order_for, run_study
from made_up import made_up_case
from scalesweep import Skip, processor
from scalesweep.core.report import count_cores
from scalesweep.devices.conda_forge import install_once
from scalesweep.engine import machine, slurm
from scalesweep.kernels.gpe.clocks import _device_seconds
from scalesweep.worker import cgroups, host
from scalesweep.worker.command.placement import wrapper
from scalesweep.worker.function.runtimes.jax import Jax


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/a/b",
            {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000", "a/memory.max": "9"},
        ),
        (
            "2:cpu,cpuacct:/a\n1:memory:/a",
            {
                "cpu,cpuacct/a/cpu.cfs_quota_us": "150000\n",
                "cpu,cpuacct/a/cpu.cfs_period_us": "100000\n",
                "memory/memory.limit_in_bytes": "9",
            },
        ),
    ],
)
def test_limits_are_found_in_either_kind_of_cgroup(membership, files, tmp_path, monkeypatch):
    for name, text in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(cgroups, "_files", cgroups._files.__wrapped__)
    assert (cgroups.memory_limit_bytes(), machine.usable_cores(64)) == (9, 2)


def test_an_arm_processor_has_a_name(tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text("Features : fp asimd\nCPU part : 0xd40\n")
    (tmp_path / "lscpu").write_text("echo '  Model name:   Neoverse-V1'")
    (tmp_path / "lscpu").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(processor, "_CPUINFO", tmp_path / "cpuinfo")
    assert processor.processor.__wrapped__() == ("Neoverse-V1", "asimd")


def test_locally_each_process_gets_a_gpu_of_its_own(monkeypatch):
    case = made_up_case({"layout": "2", "platform": "gpu", "processes": 2}, libraries={"jax": "1"})
    case = replace(case, allocation=replace(case.allocation, processes_per_node=1))
    asked = []
    monkeypatch.setattr("jax.distributed.initialize", lambda *_, **how: asked.append(how))
    for on_cluster in (False, True):
        order = order_for(case, by_srun=on_cluster)
        with pytest.raises(Skip, match=r"JAX says: .*gpu"):
            Jax().start(order, 1)
    assert [how["local_device_ids"] for how in asked] == [[1], [0]]


def test_a_gpu_that_jax_took_unasked_is_recorded(monkeypatch):
    order = order_for(made_up_case({}))
    assert Jax().device(order) is None
    gpu = SimpleNamespace(device_kind="Big GPU", memory_stats=dict)
    bridge = SimpleNamespace(backends_are_initialized=lambda: True, default_backend=lambda: "gpu")
    monkeypatch.setattr("jax.local_devices", lambda: [gpu])
    monkeypatch.setitem(sys.modules, "jax._src.xla_bridge", bridge)
    assert Jax().device(order).name == "Big GPU"


def test_platform_cpu_takes_no_opencl_gpu(opencl_device, monkeypatch):
    monkeypatch.setattr("scalesweep.studies.gpe.is_cpu", lambda _: False)
    with pytest.raises(Skip, match="no CPU"):
        run_study("gpe", shape=16, variant="tuned")


def test_markers_with_no_times_or_reversed_ones_give_none():
    def marker(start, end):
        return SimpleNamespace(profile=SimpleNamespace(start=start, end=end))

    pairs = [(marker(5, 0), marker(0, 9)), (marker(9, 0), marker(0, 5)), (None, None)]
    assert str([round(_device_seconds(*pair) * 1e9, 3) for pair in pairs]) == "[4.0, nan, nan]"


def test_clusters_of_an_arm_processor_are_counted_apart_and_the_fast_cores_come_first(
    tmp_path, monkeypatch
):
    for cpu in range(12):
        files = {"topology/core_id": cpu % 4, "topology/thread_siblings_list": cpu}
        files |= {"topology/physical_package_id": -1, "cpu_capacity": 400 if cpu < 8 else 1024}
        (tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
        for name, value in files.items():
            (tmp_path / f"cpu{cpu}" / name).write_text(f"{value}\n")
    monkeypatch.setattr(host, "_CPUS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(12)))
    assert count_cores(host.available_cpus()) == 12
    assert host.choose_cpus(host.available_cpus(), 5, "compact") == [8, 9, 10, 11, 0]
    for cpu, siblings in ((8, "8-9"), (9, "8-9"), (10, "10,11"), (11, "10,11")):
        (tmp_path / f"cpu{cpu}/topology/thread_siblings_list").write_text(siblings)
    assert count_cores(host.available_cpus()) == 10


@pytest.mark.parametrize(("said", "is_reserved"), [("NO", False), ("USER", False), ("NODE", True)])
def test_a_newer_slurm_says_itself_whether_a_node_is_reserved(said, is_reserved, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", said)
    monkeypatch.setenv("SLURM_JOB_EXCLUSIVE", said)
    monkeypatch.setattr("subprocess.run", lambda *_, **__: SimpleNamespace(stdout=b"NO"))
    assert slurm.has_its_nodes_to_itself() is is_reserved


def test_crays_launcher_tells_a_rank_its_place(tmp_path):
    last = max(os.sched_getaffinity(0))
    words = wrapper(tmp_path / "notes", [0, last], 1, False)
    line = [*words, "/bin/grep", "Cpus_allowed_list", "/proc/self/status"]
    assert subprocess.check_output(line, env={"PALS_LOCAL_RANKID": "1"}).split()[1] == b"%d" % last


def test_a_file_system_without_locks_is_no_obstacle(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOSYS, "no locks")))
    monkeypatch.setattr("scalesweep.devices.conda_forge._install", mock.AsyncMock())
    monkeypatch.setattr("shutil.rmtree", lambda folder, **_: folder.mkdir())
    install_once(["pocl"], tmp_path / "pocl", "")
    assert (tmp_path / "pocl/complete").exists()
