"""Every public name has an example, and the example is right."""

import doctest

import numpy as np
import pytest

import pyacl
from pyacl import acl

PUBLIC = {
    **{module.__name__: module for module in (pyacl, acl)},
    **{f"{module.__name__}.{name}": getattr(module, name) for module in (pyacl, acl) for name in module.__all__},
}


@pytest.mark.parametrize("name", PUBLIC)
def test_examples(name):
    public, runner = PUBLIC[name], doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    finder = doctest.DocTestFinder(recurse=isinstance(public, type))
    for test in finder.find(public, name, module=False, globs={"np": np, "pyacl": pyacl}):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries > 0 or public is acl
