"""The choice of instruction set and thread count."""

import math
import multiprocessing
import os
import platform
from pathlib import Path

import numpy as np
import pytest
from support.checks import assert_refused
from support.processes import linux_only, posix_only, printed_by, python

import pyacl
from pyacl import _threads

ALL_ISAS = ("avx512", "avx2", "sse41", "neon", "scalar")


def test_instruction_sets_come_best_first():
    isas = pyacl.available_isas()
    assert isas == tuple(isa for isa in ALL_ISAS if isa in isas)
    assert isas[-1] == "scalar"
    assert ("neon" in isas) == (platform.machine().lower() in ("aarch64", "arm64"))


@pytest.mark.parametrize("isa", pyacl.available_isas())
def test_set_isa(isa):
    pyacl.set_isa(isa)
    assert pyacl.get_isa() == isa


@pytest.mark.parametrize("name", [*(isa for isa in ALL_ISAS if isa not in pyacl.available_isas()), "mmx", ""])
def test_a_missing_instruction_set_lists_those_that_exist(name):
    before = pyacl.get_isa()
    assert_refused(ValueError, " ".join((name, *pyacl.available_isas())), pyacl.set_isa, name)
    assert pyacl.get_isa() == before


@pytest.mark.parametrize("count", [1, 2, np.int64(5), 1000])
def test_set_num_threads(count):
    pyacl.set_num_threads(count)
    assert pyacl.get_num_threads() == count


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (-1, ValueError), (2**70, ValueError), (2.0, TypeError), (None, TypeError)]
)
def test_bad_thread_counts(count, error):
    before = pyacl.get_num_threads()
    assert_refused(error, repr(count), pyacl.set_num_threads, count)
    assert pyacl.get_num_threads() == before


@pytest.mark.parametrize(
    ("own", "openmp", "worker", "expected"),
    [
        ("7", "5", False, 7),
        ("7", "5", True, 7),
        ("", "5", True, 1),
        ("", "5", False, 5),
        ("", "5,2", False, 5),
        ("", "many", False, 11),
        ("", "0", False, 11),
        ("", "", False, 11),
    ],
)
def test_order_of_the_default_thread_count(monkeypatch, own, openmp, worker, expected):
    monkeypatch.setenv("PYACL_NUM_THREADS", own)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    monkeypatch.setattr(_threads, "_is_worker", lambda: worker)
    monkeypatch.setattr(_threads, "_usable_cpus", lambda: 11)
    assert _threads.default_thread_count() == expected


@pytest.mark.parametrize("setting", ["0", "-1", "two", "1.5"])
def test_a_bad_thread_count_in_the_environment(monkeypatch, setting):
    monkeypatch.setenv("PYACL_NUM_THREADS", setting)
    assert_refused(ValueError, f"PYACL_NUM_THREADS {setting}", _threads.default_thread_count)


@pytest.mark.parametrize(("quota", "expected"), [(0.2, 1), (2.0, 2), (2.5, 3), (64.0, 8), (math.inf, 8)])
def test_a_quota_limits_the_usable_cpus(monkeypatch, quota, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(_threads, "cgroup_cpu_quota", lambda _: quota)
    assert _threads._usable_cpus() == expected


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


CGROUPS = {
    "v2 container": ("0::/", {"cpu.max": "150000 100000\n"}, 1.5),
    "v2 unlimited": ("0::/", {"cpu.max": "max 100000\n"}, math.inf),
    "v2 parent is tighter": ("0::/a/b", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 2),
    "v2 child is tighter": ("0::/a/b", {"a/cpu.max": "max 100000\n", "a/b/cpu.max": "50000 50000\n"}, 1),
    "v2 sibling": ("0::/a", {"b/cpu.max": "100000 100000\n"}, math.inf),
    "v2 colon in the path": ("0::/a:b", {"a:b/cpu.max": "300000 100000\n"}, 3),
    "v1 host": ("5:memory:/m\n4:cpu,cpuacct:/job", version_1("cpu,cpuacct/job", 250000), 2.5),
    "v1 container": ("4:cpu,cpuacct:/docker/0123", version_1("cpu,cpuacct", 200000), 2),
    "v1 listed in another order than mounted": ("4:cpuacct,cpu:/job", version_1("cpu", 200000), 2),
    "v1 unlimited": ("4:cpu:/", version_1("cpu", -1), math.inf),
    "v1 cpuset is not cpu": ("3:cpuset:/job", version_1("cpu/job", 100000), math.inf),
    "hybrid": ("4:cpu:/job\n1:name=systemd:/job\n0::/job", version_1("cpu/job", 300000), 3),
    "empty file": ("0::/", {"cpu.max": ""}, math.inf),
}


@posix_only
@pytest.mark.parametrize(("membership", "files", "expected"), CGROUPS.values(), ids=CGROUPS)
def test_cgroup_quotas(tmp_path, membership, files, expected):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership + "\n"}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    if (tmp_path / "sys/fs/cgroup/cpu,cpuacct").exists():  # systemd and container runtimes both add this link
        (tmp_path / "sys/fs/cgroup/cpu").symlink_to("cpu,cpuacct")
    assert _threads.cgroup_cpu_quota(tmp_path) == expected


def test_no_cgroups(tmp_path):
    assert _threads.cgroup_cpu_quota(tmp_path) == math.inf


@pytest.mark.slow
class TestInANewInterpreter:
    def test_the_best_instruction_set_is_chosen_and_no_extra_is_imported(self):
        script = "import sys, pyacl; print(pyacl.get_isa(), *sys.modules)"
        isa, *modules = printed_by(script)
        assert isa == pyacl.available_isas()[0]
        assert not {"pyacl.acl", "pyacl.opencl", "pyacl.dask", "torch", "dask", "pyopencl"} & set(modules)

    @linux_only
    @pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
    def test_detection_agrees_with_the_kernel(self):
        flags = set(Path("/proc/cpuinfo").read_text().split())
        needs = {"avx512": {"avx512bw", "avx512vl", "avx512vbmi"}, "avx2": {"avx2", "f16c"}, "sse41": {"sse4_1"}}
        expected = [isa for isa, features in needs.items() if features <= flags]
        assert printed_by("import pyacl; print(*pyacl.available_isas())") == [*expected, "scalar"]

    def test_the_command_line_reports_the_environments_choices(self):
        done = python("-m", "pyacl", PYACL_ISA="scalar", PYACL_NUM_THREADS="37")
        for text in (pyacl.__version__, "instruction set: scalar", "threads: 37", *pyacl.available_isas()):
            assert text in done.stdout

    def test_a_bad_instruction_set_in_the_environment(self):
        error = python("-c", "import pyacl", PYACL_ISA="mmx").stderr.splitlines()[-1]
        assert all(word in error for word in ("ValueError", "PYACL_ISA", "mmx", *pyacl.available_isas()))

    @linux_only
    def test_the_count_follows_the_affinity_at_first_use(self):
        script = """
            import os, pyacl
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            print(pyacl.get_num_threads())
        """
        assert printed_by(script) == ["1"]

    @posix_only
    def test_the_count_is_resolved_at_first_use_and_again_after_a_fork(self):
        script = """
            import os, pyacl

            def in_child():
                if os.fork() == 0:
                    os._exit(pyacl.get_num_threads())
                return os.waitstatus_to_exitcode(os.wait()[1])

            os.environ["OMP_NUM_THREADS"] = "5"
            print(pyacl.get_num_threads(), in_child())
            os.environ["PYACL_NUM_THREADS"] = "7"
            print(pyacl.get_num_threads(), in_child())
            pyacl.set_num_threads(3)
            print(pyacl.get_num_threads(), in_child())
        """
        assert printed_by(script) == ["5", "1", "5", "7", "3", "3"]

    @pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
    def test_workers_get_one_thread_and_the_same_bytes(self, tmp_path, method):
        script = tmp_path / "workers.py"
        script.write_text(WORKERS)
        assert printed_by(script, method, OMP_NUM_THREADS="4") == ["4", "1", "True", "1", "True"]


WORKERS = """
import multiprocessing, sys
import numpy as np, pyacl

a = np.arange(1 << 20).reshape(1024, 1024)
pyacl.transpose(a)  # a spawned worker runs this before it knows that it is one

def work(_):
    return pyacl.get_num_threads(), np.array_equal(pyacl.transpose(a), a.T)

if __name__ == "__main__":
    print(pyacl.get_num_threads(), flush=True)
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        for threads, right in pool.map(work, range(2)):
            print(threads, right)
"""
