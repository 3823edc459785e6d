"""Record the self-test's digests from the CPU. `make digests` runs it, and then checks them by oracles."""

import json
from collections import defaultdict
from pathlib import Path

from isobit import _selftest
from isobit._selftest import cases

DIGESTS = Path(__file__).parent.parent / "pkg" / "isobit" / "_selftest" / "digests.json"

if __name__ == "__main__":
    digests: dict[str, dict[str, str]] = defaultdict(dict)
    for family in cases.FAMILIES:
        for case in cases.of(family):
            if case.tolerance is None:
                digests[case.subject][case.dtype] = _selftest.digest(_selftest.results(case, "cpu"))
    lines = (f"{json.dumps(subject)}: {json.dumps(row)}" for subject, row in digests.items())
    DIGESTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
