"""Reads the runs of `gapscope try`, and words them for tables."""

from collections.abc import Sequence

from bench.scoreboard import print_table
from support.pairs import Json

CLOSE = 0.15

Target = tuple[str, str, bool | None]  # what, the figure, and whether it holds if it is a target


def trials(attempt: Json) -> list[Json]:
    return list(attempt["report"]["trials"]) if attempt["report"] else []


def failure(attempt: Json) -> str | None:
    if attempt["status"] == "timeout":
        return "try hangs"
    if attempt["status"] != "0":
        return f"try exits with {attempt['status']}: {''.join(attempt['stderr'][-1:])}"
    return None if attempt["report"] else "try wrote no report"


def saved(attempt: Json) -> list[Json]:
    return [trial for trial in trials(attempt) if trial["saved"]]


def kept(attempt: Json) -> list[str]:
    """The experiments in its plan."""
    return sorted({name for trial in saved(attempt) for name in trial["experiments"]})


def plan_speedup(attempt: Json) -> float | None:
    """That of the saved fixes together if it was measured, or else of the best."""
    measured = [trial for trial in saved(attempt) if trial["measured"]]
    measured = [trial for trial in measured if trial["together"]] or measured
    return max((trial["measured"]["expected"] for trial in measured), default=None)


def predicted_cell(trial: Json) -> str:
    bound = "at most " if trial["ceiling"] else ""
    return f"{bound}{trial['predicted']:.2f}" if trial["predicted"] else ""


def measured_cell(trial: Json) -> str:
    text = "{expected:.2f} ({low:.2f} to {high:.2f})"
    return text.format(**trial["measured"]) if trial["measured"] else ""


def remark(*parts: str | None) -> str:
    return "; ".join(filter(None, parts)).replace("|", "/")


def print_targets(targets: Sequence[Target]) -> bool:
    """Returns whether all hold."""
    verdicts = {True: "holds", False: "**MISSED**", None: ""}
    print()
    print_table(["", "measured", ""], [[what, text, verdicts[ok]] for what, text, ok in targets])
    return all(holds is not False for _, _, holds in targets)
