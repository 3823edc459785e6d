"""Gives each of the simulator's own tests a current context and a clean slate."""

from collections.abc import Iterator

import pytest

from gpusim import control, harness


@pytest.fixture(autouse=True)
def _on_the_simulator() -> Iterator[None]:
    if not control.ACTIVE:
        pytest.skip("needs the simulator: use tests/gpusim/run")
    with harness.context():
        yield
        reports = control.claim_reports()
        control.recover()
    assert not reports
