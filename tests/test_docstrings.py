"""Every public name has a signature, and an example that is right."""

import doctest
import inspect

import numpy as np
import pytest

import pyacl
from pyacl import acl, volume

PUBLIC = {
    **{module.__name__: module for module in (pyacl, acl, volume)},
    **{
        f"{module.__name__}.{name}": getattr(module, name) for module in (pyacl, acl, volume) for name in module.__all__
    },
}


@pytest.mark.parametrize("name", PUBLIC)
def test_examples(name):
    public, runner = PUBLIC[name], doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    finder = doctest.DocTestFinder(recurse=isinstance(public, type))
    for test in finder.find(public, name, module=False, globs={"np": np, "pyacl": pyacl}):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries > 0 or public is acl


@pytest.mark.parametrize("name", [name for name, public in PUBLIC.items() if callable(public)])
def test_signature(name):
    kinds = {parameter.kind for parameter in inspect.signature(PUBLIC[name]).parameters.values()}
    assert not kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}
