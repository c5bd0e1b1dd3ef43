"""Every public name has a docstring that names its arguments, and its examples run."""

import doctest
import importlib
import inspect
import re
import sys
from functools import cached_property

import pytest

import harcore
from tests.programs import ROOT, run


def members_of(cls):
    """Its public methods and properties, with those that it inherits from harcore's classes."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property | cached_property):
            member = member.fget if isinstance(member, property) else member.func
        member = getattr(member, "__func__", member)
        if not name.startswith("_") and inspect.isroutine(member):
            # scikit-learn's available_if puts a descriptor around a method.
            member = inspect.unwrap(member)
            if getattr(member, "__module__", "").startswith("harcore"):
                yield name, member


def public_names():
    for module in (harcore, harcore.datasets, harcore.deep):
        for name in module.__all__:
            found = getattr(module, name)
            if not inspect.ismodule(found):
                yield f"{module.__name__}.{name}", found
            for own, member in members_of(found) if inspect.isclass(found) else ():
                yield f"{module.__name__}.{name}.{own}", member


def gaps_in(documented):
    """What its docstring leaves out. A dataclass that has none is given its signature for one."""
    text = (documented.__doc__ or "") if inspect.isclass(documented) else inspect.getdoc(documented)
    if not text or text.startswith(f"{documented.__name__}("):
        return ["a docstring"] * (not inspect.isbuiltin(documented) or "\n\n" not in text)
    try:
        arguments = inspect.signature(documented).parameters.keys() - {"self", "cls"}
    except ValueError:  # an exception, or a function of the extension
        return []
    described = re.findall(r"(?m)^ +([*\w, ]+):", text) + re.findall(r"`(\*{0,2}\w+)`", text)
    named = set(re.findall(r"\w+", " ".join(described)))
    return sorted(name for name in arguments - named if not name.startswith("_"))


def test_every_public_name_has_a_docstring_that_names_its_arguments():
    found = dict(public_names())
    assert {"harcore.Model.predict", "harcore.Model.rate", "harcore.deep.CNN.fit"} <= found.keys()
    gaps = [f"{name}: {', '.join(gaps_in(own))}" for name, own in found.items() if gaps_in(own)]
    assert not gaps, "\n".join(gaps)


def test_the_api_reference_has_every_public_name(tmp_path):
    run(sys.executable, ROOT / "docs" / "api.py", tmp_path)
    anchors = {
        f"{'.'.join(page.relative_to(tmp_path).with_suffix('').parts)}.{anchor}"
        for page in tmp_path.rglob("*.html")
        for anchor in re.findall(r'id="([\w.]+)"', page.read_text())
    }
    assert dict(public_names()).keys() - anchors == set()


def examples():
    for path in sorted((ROOT / "python").rglob("*.py")):
        if ">>>" in path.read_text():
            name = ".".join(path.relative_to(ROOT / "python").with_suffix("").parts)
            module = importlib.import_module(name.removesuffix(".__init__"))
            yield from (test for test in doctest.DocTestFinder().find(module) if test.examples)


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_an_example_gives_what_it_shows(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner().run(example).failed == 0
