"""Markers, Hypothesis' settings, and the runtime's state around each test."""

import os
import zlib
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

import pyacl

pytest.register_assert_rewrite("support")

settings.register_profile(
    "pyacl",
    max_examples=int(os.environ.get("PYACL_TEST_EXAMPLES", "100")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("pyacl")


def pytest_report_header():
    return f"pyacl {pyacl.__version__}: {', '.join(pyacl.available_isas())}"


@pytest.fixture(autouse=True)
def restore_runtime():
    isa, threads = pyacl.get_isa(), pyacl.get_num_threads()
    yield
    pyacl.set_isa(isa)
    pyacl.set_num_threads(threads)


def pytest_collection_modifyitems(config, items):
    """With PYACL_TEST_THINNING=k, a test of many cases runs about one in k of them, for emulators and sanitizers."""
    thinning = int(os.environ.get("PYACL_TEST_THINNING", "1"))
    cases_of = Counter(item.nodeid.partition("[")[0] for item in items)

    def is_kept(item):
        has_few_cases = cases_of[item.nodeid.partition("[")[0]] <= 4 * thinning
        return has_few_cases or item.path.name == "test_checksums.py" or zlib.crc32(item.name.encode()) % thinning == 0

    config.hook.pytest_deselected(items=[item for item in items if not is_kept(item)])
    items[:] = filter(is_kept, items)
