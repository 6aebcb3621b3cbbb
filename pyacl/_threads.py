"""The default thread count."""

import math
import os
import sys
from pathlib import Path, PurePosixPath

import pyacl


def default_thread_count() -> int:
    """Return the count that applies until `set_num_threads` is called."""
    if setting := os.environ.get("PYACL_NUM_THREADS", "").strip():
        if not (count := _positive_integer(setting)):
            raise ValueError(f"PYACL_NUM_THREADS is {setting!r}, but must be a positive integer")
        return count
    if _is_worker():
        return 1
    # OpenMP's variable lists a count per level of nesting. It is another library's, so a bad value is passed over.
    return _positive_integer(os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()) or _usable_cpus()


def _positive_integer(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _is_worker() -> bool:
    if os.getpid() != pyacl._IMPORTING_PROCESS:
        return True
    if (process := sys.modules.get("multiprocessing.process")) is None:
        return False
    # A spawned worker imports the main module before it learns of its parent.
    return process.parent_process() is not None or getattr(process.current_process(), "_inheriting", False)


def _usable_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, math.ceil(min(cpus, cgroup_cpu_quota(Path("/")))))


def cgroup_cpu_quota(root: Path) -> float:
    """Return the CPUs' worth of time that this process's cgroups and their ancestors allow."""
    quota = math.inf
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # In a container the group's own folder is often mounted as the top one, which is among the ancestors.
        group = PurePosixPath(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = [_positive_integer(word) for name in names for word in _read(folder / name).split()]
            if len(numbers) == 2 and all(numbers):
                quota = min(quota, numbers[0] / numbers[1])
    return quota


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
