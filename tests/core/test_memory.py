from types import SimpleNamespace

import jax
import pytest
from jax.sharding import AbstractMesh, AxisType, use_abstract_mesh

from rbmjax.core import cgroup
from rbmjax.core.devices import AXIS
from rbmjax.core.memory import require_memory

UNLIMITED_V1 = 2**63 - 4096


def need(gigabytes, **where):
    require_memory(gigabytes * 1e9, "this", "ask for less", **where)


def split_among(count):
    return use_abstract_mesh(AbstractMesh((count,), (AXIS,), (AxisType.Auto,)))


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A machine of 64 GB, and a function that puts this process into control groups."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64e9))
    monkeypatch.setattr(cgroup, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroup, "MOUNT", tmp_path)

    def confine(membership, limits):
        (tmp_path / "membership").write_text(membership)
        for name, limit in limits.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{limit}\n")

    return confine


@pytest.fixture
def gpus(host, monkeypatch):
    gpu = SimpleNamespace(device_kind="GPU", memory_stats=lambda: {"bytes_limit": 20e9})
    monkeypatch.setattr(jax, "local_devices", lambda: [gpu] * 4)


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/job/step\n", {"job/step/memory.max": 2 * 10**9, "job/memory.max": 9 * 10**9}),
        ("0::/job/step\n", {"job/step/memory.max": "max", "job/memory.max": 2 * 10**9}),
        ("0::/\n", {"memory.max": 2 * 10**9}),
        (
            "5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n",
            {
                "memory/job/step/memory.limit_in_bytes": UNLIMITED_V1,
                "memory/job/memory.limit_in_bytes": 2 * 10**9,
                "memory/other/memory.limit_in_bytes": 1,
            },
        ),
        ("4:memory:/docker/a:b\n", {"memory/memory.limit_in_bytes": 2 * 10**9}),
    ],
    ids=["v2", "v2 nested", "v2 container", "v1 nested", "v1 container"],
)
@pytest.mark.parametrize("on_host", [False, True])
def test_the_limit_of_a_control_group_counts(host, membership, limits, on_host):
    host(membership, limits)
    need(1.9, on_host=on_host)
    with pytest.raises(ValueError, match=r"need 2\.1 GB.*container is limited to 2\.0 GB: ask"):
        need(2.1, on_host=on_host)


@pytest.mark.parametrize("has_groups", [False, True])
def test_without_a_limit_the_machine_counts(host, has_groups):
    if has_groups:
        host("4:memory:/\n", {"memory/memory.limit_in_bytes": UNLIMITED_V1})
    need(63)
    with pytest.raises(ValueError, match=r"this machine has 64\.0 GB"):
        need(65)


def test_work_on_a_device_must_fit_the_device(gpus):
    need(19)
    need(63, on_host=True)
    with pytest.raises(ValueError, match=r"the GPU has 20\.0 GB"):
        need(21)


def test_chains_that_are_split_have_the_memory_of_all_devices(gpus):
    need(79, num_devices=4)
    with split_among(4):
        need(79)
        with pytest.raises(ValueError, match=r"4 of the GPU have 80\.0 GB"):
            need(81)
        with pytest.raises(ValueError, match="the GPU has"):
            need(21, num_devices=1)


def test_cpu_devices_share_their_host(host, monkeypatch):
    cpus = jax.devices("cpu")[:1] * 4
    monkeypatch.setattr(jax, "local_devices", lambda: cpus)
    with split_among(4), pytest.raises(ValueError, match="this machine has"):
        need(65)
    with split_among(8):
        need(127)
