"""Usage: totals.py STATUS FOLDER

Prints how many tests passed, failed and were skipped, from the cmocka logs and pytest's JUnit file
in a build folder. A suite that ended with a failing STATUS counts at least one failure.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def cmocka_outcomes(result: Path) -> list[str]:
    log = result.with_suffix(".log").read_text(errors="replace")
    # The summary at the end repeats the names, hence the set.
    cases = set(re.findall(r"^\[ +(OK|FAILED|SKIPPED) +\] ([A-Za-z_]\w*)$", log, re.M))
    outcomes = [outcome for outcome, _ in cases]
    verdict = result.read_text()
    if ":test-result: SKIP" in verdict:
        return outcomes or ["SKIPPED"]
    if ":test-result: PASS" not in verdict and "FAILED" not in outcomes:
        outcomes.append("FAILED")
    return outcomes or ["OK"]


def pytest_outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "FAILED" if tags & {"failure", "error"} else "SKIPPED" if "skipped" in tags else "OK"


def main(status: int, folder: Path) -> None:
    totals: Counter[str] = Counter()
    for result in folder.rglob("*.trs"):
        totals.update(cmocka_outcomes(result))
    for report in folder.rglob("pytest.xml"):
        totals.update(map(pytest_outcome, ElementTree.parse(report).iter("testcase")))
    print(totals["OK"], max(totals["FAILED"], int(status != 0)), totals["SKIPPED"])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
