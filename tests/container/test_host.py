import os

import pytest

from nmlzip.container import host


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def create(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content + "\n")

    monkeypatch.setattr(host, "_MEMBERSHIP", str(tmp_path / "membership"))
    monkeypatch.setattr(host, "_CGROUPS", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    for name in "memory_limit", "_cpu_quotas":
        monkeypatch.setattr(host, name, getattr(host, name).__wrapped__)
    return create


def test_version_2_takes_the_tightest_enclosing_limit(cgroups):
    files = {"a/memory.max": "5000", "a/b/memory.max": "max", "a/cpu.max": "max 100", "a/b/cpu.max": "250 100"}
    cgroups("0::/a/b", files)
    assert (host.memory_limit(), host.cpu_count()) == (5000, 3)


@pytest.mark.parametrize("controllers", ["cpu,cpuacct", "cpuacct,cpu"])
def test_version_1_in_a_container_that_sees_its_own_group_as_the_root(cgroups, controllers):
    files = {
        "memory/memory.limit_in_bytes": "7000",
        "cpu,cpuacct/cpu.cfs_quota_us": "10",
        "cpu,cpuacct/cpu.cfs_period_us": "100",
    }
    cgroups(f"4:memory:/docker/1\n2:{controllers}:/docker/1", files)
    assert (host.memory_limit(), host.cpu_count()) == (7000, 1)


@pytest.mark.parametrize("has_cgroups", [False, True])
def test_without_limits_ram_and_affinity_decide(cgroups, has_cgroups):
    if has_cgroups:
        cgroups("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"})
    ram = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert (host.memory_limit(), host.cpu_count()) == (ram, 8)
