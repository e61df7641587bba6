"""Scores a report of the jitter sample against what the sample says it planted.

As a program: python3 -m support.jitter SAMPLE_OUTPUT REPORT_JSON
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from support.pairs import Json


def outcomes(output: str, report: Json) -> Counter[tuple[str, str]]:
    """How often each planted cause was given each cause; "missed" if the frame was not slow."""
    loops = report["loops"]
    found = {slow["index"]: slow["cause"] for slow in loops[0]["slow"]} if loops else {}
    planted = re.findall(r"^planted: (\d+) (\S+)$", output, re.MULTILINE)
    return Counter((cause, found.get(int(frame), "missed")) for frame, cause in planted)


def share_right(counted: Counter[tuple[str, str]]) -> float:
    right = sum(count for (planted, found), count in counted.items() if planted == found)
    return right / counted.total()


def main(output: str, report: str) -> None:
    counted = outcomes(Path(output).read_text(), json.loads(Path(report).read_text()))
    for (planted, found), count in sorted(counted.items()):
        print(f"{planted:14} {found:14} {count}")
    print(f"{share_right(counted):.1%} of {counted.total()} found with the right cause")


if __name__ == "__main__":
    main(*sys.argv[1:])
