"""Ranks are compared only with those that they share a collective with."""

from pathlib import Path

import pytest

from support.foreign import kineto, write_json
from support.program import MS, SECOND, US, Program
from support.workloads import ALL_REDUCE, report, shift_clock, write_job

STEPS = 30
PAIRS = [("a", [0, 1], 150 * US), ("b", [2, 3], 800 * US)]
GRID = [
    ("tensor0", [0, 1, 2], 60 * US),
    ("tensor1", [3, 4, 5], 60 * US),
    *[(f"data{n}", [n, n + 3], 500 * US) for n in range(3)],
]


def job(groups, slow=None, hosts=1, period=0, own_streams=False):
    """Each step computes, then reduces in each (name, ranks, time). `slow(step)` is a rank."""
    count = 1 + max(max(ranks) for _, ranks, _ in groups)
    programs = [
        Program(n, 0.01, [f"GPU-{n}"], rank=n, pid=100 + 10 * n, host=f"node{n % hosts}")
        for n in range(count)
    ]
    streams = {
        (name, rank): programs[rank].stream() if own_streams else programs[rank].legacy[0]
        for name, ranks, _ in groups
        for rank in ranks
    }
    for step in range(STEPS):
        for rank, program in enumerate(programs):
            program.main.wait_until(program.start + step * period)
            program.main.launch("forward", (3 if slow and rank == slow(step) else 1) * MS)
        for name, ranks, time in groups:
            reduce([(programs[rank], streams[name, rank]) for rank in ranks], time, (name, ranks))
        for program in programs:
            program.main.sync()
    return programs


def reduce(members, time, group):
    rows = []
    for program, stream in members:
        stream.ready = program.device_ready()
        rows.append(program.main.launch(ALL_REDUCE, time, stream))
        vars(program).setdefault("groups", {})[program.correlation] = group
    end = max(row["end_ns"] for row in rows)
    for row, (_, stream) in zip(rows, members):
        row["end_ns"] = stream.ready = end


def by_name(name, ranks, number):
    return {"Process Group Name": name}


def by_ranks(name, ranks, number):
    return {"Process Group Name": "same", "Process Group Ranks": str(ranks)}


def by_nothing(name, ranks, number):
    return {}


def write_kineto(programs, label):
    Path("job").mkdir()
    for rank, program in enumerate(programs):
        document = {"distributedInfo": {"rank": rank}, **kineto(program)}
        for event in document["traceEvents"]:
            if event["name"] == ALL_REDUCE:
                number = event["args"]["correlation"]
                event["args"].update(label(*program.groups[number], number + rank))
        write_json(document, f"job/{rank}.json")
    return "job"


def outcome(result):
    """The ranks of each straggler finding, and how many ms each rank waits in a step."""
    named = [f["ranks"] for f in result["findings"] if f["rule"] == "straggler"]
    return named, [round(p["waiting_ns"] / STEPS / MS) for p in result["processes"]]


EVEN_OR_NOT = pytest.mark.parametrize(
    "slow, expected",
    [(None, ([], [0, 0, 0, 0])), (lambda step: 2, ([[2]], [0, 0, 0, 2]))],
    ids=["even", "straggler"],
)


@EVEN_OR_NOT
@pytest.mark.parametrize("label", [by_name, by_ranks])
def test_named_groups_with_one_period_stay_apart_and_after_import(gapscope, label, slow, expected):
    folder = write_kineto(job(PAIRS, slow, period=5 * MS), label)
    assert outcome(report(gapscope, folder)) == expected
    for rank in range(4):
        gapscope("import", f"job/{rank}.json", "-o", f"job/{rank}.gapscope")
        Path(f"job/{rank}.json").unlink()
    assert outcome(report(gapscope, folder)) == expected


@EVEN_OR_NOT
def test_unnamed_groups_with_different_periods(gapscope, slow, expected):
    assert outcome(report(gapscope, write_kineto(job(PAIRS, slow), by_nothing))) == expected


@EVEN_OR_NOT
def test_unnamed_groups_on_clocks_that_disagree(gapscope, slow, expected):
    programs = job(PAIRS, slow, hosts=4)
    for program, error in zip(programs, [0, 7 * MS, -40 * MS, 3 * SECOND]):
        shift_clock(program, error)
    assert outcome(report(gapscope, write_job(programs, Path("job")))) == expected


@EVEN_OR_NOT
def test_unnamed_groups_of_one_host_with_one_period(gapscope, slow, expected):
    programs = job(PAIRS, slow, period=5 * MS)
    assert outcome(report(gapscope, write_job(programs, Path("job")))) == expected


@EVEN_OR_NOT
def test_groups_in_reports_of_nodes(gapscope, slow, expected):
    for rank, program in enumerate(job(PAIRS, slow, hosts=4)):
        gapscope("report", "-o", f"{rank}.json", program.write(f"{rank}.gapscope"))
    assert outcome(report(gapscope, *[f"{rank}.json" for rank in range(4)])) == expected


@pytest.fixture(params=["named", "unnamed"])
def grid(request, gapscope):
    """Named groups share a stream, as PyTorch's blocking collectives do."""
    if request.param == "named":
        return lambda slow: report(gapscope, write_kineto(job(GRID, slow), by_name))
    return lambda slow: report(gapscope, write_job(job(GRID, slow, own_streams=True), Path("job")))


def test_even_ranks_in_two_groups_each(grid):
    assert outcome(grid(None)) == ([], [0] * 6)


def test_those_that_pass_a_delay_on_are_not_blamed(grid):
    result = grid(lambda step: 4)
    assert outcome(result) == ([[4]], [2, 2, 2, 2, 0, 2])
    first = result["findings"][0]
    assert "30 of 30" in first["why"] and first["speedup"]["high"] > 3.58 / 1.58


def test_nor_are_they_where_the_last_rank_changes(grid):
    assert outcome(grid(lambda step: 3 + step % 3))[0] == [[]]


def test_a_kernel_that_lacks_its_group_takes_its_streams(gapscope):
    def now_and_then(name, ranks, number):
        return by_name(name, ranks, number) if number % 5 else {}

    result = report(gapscope, write_kineto(job(PAIRS, lambda step: 2), now_and_then))
    assert outcome(result) == ([[2]], [0, 0, 0, 2])
    assert "30 of 30" in result["findings"][0]["why"]


def test_groups_change_nothing_in_one_ranks_report(gapscope):
    programs = job(GRID)
    named = report(gapscope, f"{write_kineto(programs, by_name)}/0.json")
    plain = report(gapscope, write_json({"distributedInfo": {"rank": 0}, **kineto(programs[0])}))
    assert named == plain
