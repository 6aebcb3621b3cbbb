"""Threads, forks and the end of the interpreter."""

import itertools
import platform
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support.arrays import noise
from support.calls import each, kernels
from support.checks import assert_same
from support.geometry import lens_maps
from support.processes import linux_only, posix_only, printed_by

import pyacl

IMAGE = noise((400, 1100, 3))
CALLS = kernels((400, 1100), (200, 300))


@pytest.fixture(scope="module")
def expected():
    return {name: call(IMAGE) for name, call in CALLS.items()}


def call_everything(expected, start=0):
    names = list(CALLS)
    for name in names[start:] + names[:start]:
        assert_same(CALLS[name](IMAGE), expected[name], name)


@pytest.mark.pool
class TestThreads:
    @pytest.mark.parametrize("threads", [1, 2, 7, 300])
    def test_any_count_gives_the_same_bytes(self, expected, threads):
        pyacl.set_num_threads(threads)
        call_everything(expected)

    def test_many_short_jobs_in_a_row(self):
        matrix = IMAGE.reshape(1200, 1100)
        transposed = matrix.T.copy()
        for threads in [2, 3, 2, 5] * 25:
            pyacl.set_num_threads(threads)
            assert_same(pyacl.transpose(matrix), transposed)

    def test_eight_callers_at_once(self, expected):
        pyacl.set_num_threads(3)
        with ThreadPoolExecutor(8) as callers:
            list(callers.map(call_everything, [expected] * 8, range(0, 16, 2)))

    def test_callers_share_a_new_plan(self):
        maps, images = lens_maps((200, 300), (400, 1100)), [IMAGE, IMAGE[..., 0], IMAGE.astype("f4"), IMAGE[::-1]] * 2
        plan = pyacl.RemapPlan(*maps, src_shape=(400, 1100))
        pyacl.set_num_threads(3)
        with ThreadPoolExecutor(8) as callers:
            for image, result in zip(images, callers.map(plan, images), strict=False):
                assert_same(result, pyacl.remap(image, *maps))

    def test_settings_change_during_calls(self, expected):
        settings = zip(itertools.cycle(pyacl.available_isas()), itertools.cycle([1, 2, 5, 3, 4]))
        with ThreadPoolExecutor(2) as callers:
            running = [callers.submit(call_everything, expected, start) for start in (0, 5, 9)]
            while wait(running, timeout=0.0002).not_done:
                isa, threads = next(settings)
                pyacl.set_isa(isa)
                pyacl.set_num_threads(threads)
        for caller in running:
            caller.result()

    def test_a_caller_with_a_small_stack(self, expected):
        previous = threading.stack_size(256 << 10)
        try:
            with ThreadPoolExecutor(1) as caller:
                caller.submit(call_everything, expected).result()
        finally:
            threading.stack_size(previous)


@each({name: call for name, call in CALLS.items() if name != "ascontiguousarray"})
def test_the_gil_is_released(call):
    """No thread is made to give up the GIL here, so the second can run only if a call releases it."""
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        released = any(call(IMAGE) is not None and ran.is_set() for _ in range(500_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert released


LARGE_CALLS = """
    import os, threading
    import numpy as np, pyacl

    a = np.arange(1 << 20, dtype=np.float32).reshape(1024, 1024)
    pyacl.set_num_threads(1)
    transposed, turn = a.T.copy(), pyacl.rotation_matrix((500, 500), 10)
    turned = pyacl.warp_affine(a, turn)
    pyacl.set_num_threads(4)

    def right():
        return np.array_equal(pyacl.transpose(a), transposed) and np.array_equal(pyacl.warp_affine(a, turn), turned)

    def keep_calling():
        while True:
            pyacl.warp_affine(a, turn)

    def right_in_a_child():
        if os.fork() == 0:
            os._exit(0 if right() else 1)
        return os.wait()[1] == 0
"""


def after_large_calls(script):
    return printed_by(textwrap.dedent(LARGE_CALLS) + textwrap.dedent(script))


@pytest.mark.slow
class TestProcesses:
    @posix_only
    def test_a_forked_child_after_the_parent_used_threads(self):
        assert after_large_calls("print(right(), right_in_a_child(), right())") == ["True"] * 3

    @posix_only
    def test_a_fork_while_another_thread_is_inside_a_kernel(self):
        script = """
            threading.Thread(target=keep_calling, daemon=True).start()
            print(*[right_in_a_child() for _ in range(20)])
        """
        assert after_large_calls(script) == ["True"] * 20

    def test_exit_with_the_pool_asleep(self):
        assert after_large_calls("print(right())") == ["True"]

    def test_exit_while_a_daemon_thread_is_inside_a_kernel(self):
        script = """
            threading.Thread(target=keep_calling, daemon=True).start()
            print(right())
        """
        assert after_large_calls(script) == ["True"]

    @linux_only
    def test_workers_are_started_once_and_only_for_large_calls(self):
        script = """
            def count():
                return len(os.listdir("/proc/self/task"))

            before = count()
            pyacl.transpose(a[:32, :32])
            print(count() - before, right(), count() - before, right(), count() - before)
        """
        assert after_large_calls(script) == ["0", "True", "3", "True", "3"]

    @linux_only
    @pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
    def test_threads_that_cannot_be_started(self):
        script = """
            import resource

            out, before = np.empty_like(a), len(os.listdir("/proc/self/task"))
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            limits = resource.getrlimit(resource.RLIMIT_AS)
            pyacl.set_num_threads(64)
            resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 20), limits[1]))  # room for no stack, or a few
            pyacl.transpose(a, out=out)
            resource.setrlimit(resource.RLIMIT_AS, limits)
            starved = len(os.listdir("/proc/self/task"))
            print(starved - before < 3, np.array_equal(out, transposed), right())
            print(len(os.listdir("/proc/self/task")) > starved)
        """
        assert after_large_calls(script) == ["True"] * 4
