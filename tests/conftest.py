"""Markers, Hypothesis' settings, and the runtime's state around each test."""

import os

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
