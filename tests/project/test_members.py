"""The lists of members, the table of hooks and the casting rules say what is really so."""

import itertools

import isobit as ib
import numpy as np
import pytest
from isobit import _core
from isobit._members.array_members import ArrayMembers
from isobit._members.class_bodies import InC
from isobit._members.traced_members import TracedMembers
from isobit._members.ufunc_members import UfuncMembers
from support import ROOT


class Empty:
    pass


@pytest.mark.parametrize(
    ("extension_type", "body"),
    [(ib.Array, ArrayMembers), (ib.ufunc, UfuncMembers), (_core.Traced, TracedMembers)],
)
def test_a_class_body_lists_every_member_of_its_type(extension_type, body):
    by_python = {*vars(Empty), "__buffer__", "__vectorcalloffset__"}
    assert vars(body).keys() - by_python == vars(extension_type).keys() - by_python
    for name in vars(body).keys() - by_python:
        if isinstance(member := vars(body)[name], InC):
            assert (ROOT / "csrc/python" / member.file).is_file()
            assert type(vars(extension_type)[name]).__name__.endswith("_descriptor")
        else:
            assert vars(extension_type)[name] is member


def test_every_public_member_of_array_has_a_docstring():
    assert not [name for name in dir(ib.Array) if name[0] != "_" and not getattr(ib.Array, name).__doc__]


def test_hooks_are_set_all_at_once():
    with pytest.raises(TypeError, match="every hook"):
        _core.set_hooks(resolve_device=None)


@pytest.mark.parametrize("rule", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_casting_rules_are_numpys(rule):
    for source, target in itertools.product(map(np.dtype, "?bBhHiIlLefdFD"), repeat=2):
        if np.can_cast(source, target, rule):
            _core.check_cast("f", source, target, rule)
        else:
            with pytest.raises(TypeError, match=f"f: cannot cast from {source} to {target} .* '{rule}'"):
                _core.check_cast("f", source, target, rule)
