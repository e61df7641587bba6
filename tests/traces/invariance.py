"""Reports a run again after each of several changes, and says which of its answers moved."""

import random
import shutil
from functools import cached_property

from traces import transforms

MIN_ITERATIONS = 5
TIE = 0.1
SCALES = {"shortest": 0.8, "longest": 1.25}
WHOLE = ["renamed", "shuffled", "scaled", *SCALES]
HALVED = ["first-half", "second-half", "half-deleted"]


def line_of(holder):
    return (holder["site"] or {}).get("line")


def main_loop(report):
    return report["loops"][0] if report["has_main_loop"] else None


def first_finding(report):
    return [(finding["rule"], line_of(finding)) for finding in report["findings"][:1]]


def is_tied(report):
    """Whether the first two findings are so close that either may come first."""
    two = report["findings"][:2]
    if len(two) < 2 or bool(two[0]["speedup"]) != bool(two[1]["speedup"]):
        return False
    low, high = sorted(one["saved_ns" if one["speedup"] else "affected_ns"] for one in two)
    return low >= (1 - TIE) * high


def loop_changes(before, after, halved):
    if not before or not after:
        return {"has_main_loop": (bool(before), bool(after))}
    changes = {
        "the loop's line": (line_of(before), line_of(after)),
        "paced": (before["paced"], after["paced"]),
    }
    expected = before["iterations"] / (2 if halved else 1)
    # A cut may take the iteration on each side of it, and those that warm up are found anew.
    if abs(after["iterations"] - expected) > (max(2, 0.1 * expected) if halved else 0):
        changes["iterations"] = (before["iterations"], after["iterations"])
    return changes


def may_change_places(before, after, halved):
    """Spikes are single events, of which a half has its own share: any kind may lead there."""
    spikes = [("jitter", line_of(one)) for one in before["findings"] if one["rule"] == "jitter"]
    firsts = first_finding(before) + first_finding(after)
    both_spikes = len(firsts) == 2 and all(first in spikes for first in firsts)
    return is_tied(before) or is_tied(after) or (halved and both_spikes)


def differences(before, after, halved):
    changes = loop_changes(main_loop(before), main_loop(after), halved)
    firsts = first_finding(before), first_finding(after)
    # The verdict may follow the first finding.
    if firsts[0] == firsts[1] or not may_change_places(before, after, halved):
        changes["verdict"] = (before["verdict"]["kind"], after["verdict"]["kind"])
        changes["first finding"] = firsts
    return [f"{what}: {old} -> {new}" for what, (old, new) in changes.items() if old != new]


def start_of_iteration(loop, index):
    """Of the nearest that is listed: a very long loop does not list them all."""
    return min(loop["slow"], key=lambda each: abs(each["index"] - index))["start_ns"]


class Run:
    """The traces of one run. report_on(*arguments) gives the JSON report."""

    def __init__(self, name, paths, options, report_on):
        self.name, self.paths, self.options, self.report_on = name, paths, options, report_on
        self.report = report_on(*options, *paths)

    @property
    def can_be_halved(self):
        loop = main_loop(self.report)
        return bool(loop) and loop["iterations"] // 2 >= MIN_ITERATIONS

    def listed_loop(self, paths):
        """The main loop. Every iteration misses this deadline, so each is listed with its start."""
        return main_loop(self.report_on(*self.options, "--deadline", "1ns", *paths))

    @cached_property
    def loop(self):
        return self.listed_loop(self.paths)

    def delete_half(self, path):
        """The last iteration stays, so that both ends of the cut are at the same point of one."""
        if not transforms.has_work(path):
            return
        if loop := self.loop if len(self.paths) == 1 else self.listed_loop([path]):
            last = loop["iterations"] - 1
            transforms.delete(path, *(start_of_iteration(loop, i) for i in (last // 2, last)))

    def apply(self, change, paths, seed):
        if change == "renamed":
            transforms.rename(paths, seed, kept_ranges=self.options)
        elif change == "shuffled":
            transforms.shuffle(paths, seed)
        elif change == "scaled":
            transforms.scale(paths, random.Random(seed).uniform(*SCALES.values()))
        elif change == "half-deleted":
            for path in paths:
                self.delete_half(path)
        else:
            transforms.scale(paths, SCALES[change])

    def arguments(self, change, folder, seed=1):
        """What to report on for this change. Changed copies of the traces go into the folder."""
        if option := {"first-half": "--to", "second-half": "--from"}.get(change):
            middle = start_of_iteration(self.loop, self.loop["iterations"] // 2)
            return [*self.options, option, f"{middle}ns", *self.paths]
        copies = [shutil.copyfile(path, folder / path.name) for path in self.paths]
        self.apply(change, copies, f"{seed} {self.name}")
        return [*self.options, *copies]
