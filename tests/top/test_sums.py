"""In every view, children sum to their parent, and the rows to the report's totals."""

import gzip
import random
from pathlib import Path

import pytest
from analysis.test_properties import random_program
from support import foreign, workloads
from support.program import US
from support.rows import VIEWS, children, top, walk

RECORDINGS = sorted(Path(__file__).parents[1].glob("traces/*.gapscope.gz"))


def assert_rows_add_up(document):
    for row in [document, *walk(document)]:
        if not children(row):
            continue
        for key, amount in row["total"].items():
            assert sum(child["total"][key] for child in children(row)) == amount
        for key, amount in (row["per_iteration"] or {}).items():
            parts = sum(child["per_iteration"][key] for child in children(row))
            assert parts == pytest.approx(amount, rel=2e-5)


def assert_totals_are_the_reports(document, report):
    total, counts = document["total"], report["counts"]
    assert total["busy_ns"] == sum(device["busy_ns"] for device in report["devices"])
    busiest = max(report["devices"], key=lambda device: device["busy_ns"], default=None)
    edges = busiest["lead_ns"] + busiest["tail_ns"] if busiest else 0
    assert total["idle_ns"] == sum(device["idle_ns"] for device in report["devices"]) + edges
    graphs = total["operations"] - counts["kernels"] - counts["copies"] - counts["memsets"]
    assert graphs in (0, counts["graphs"])  # a graph whose nodes are recorded is no operation
    assert bool(document["iterations"]) == report["has_main_loop"]
    each = document["per_iteration"] or total
    for key in "launches", "syncs":
        assert each[key] == pytest.approx(report["rates"][key], rel=2e-5)
    if report["verdict"]["parts"] and len(report["devices"]) == 1:
        parts = report["verdict"]["parts"]
        busy = sum(part["time_ns"] for part in parts if part["cause"] == "busy")
        idle = sum(part["time_ns"] for part in parts) - busy
        assert each["busy_ns"] == pytest.approx(busy, rel=2e-5, abs=1)
        assert each["idle_ns"] == pytest.approx(idle, rel=2e-5, abs=len(parts) + 10)


def assert_all_views_agree(gapscope, *arguments):
    report = workloads.report(gapscope, *arguments)
    documents = [top(gapscope, view, *arguments) for view in VIEWS]
    for document in documents:
        assert_rows_add_up(document)
        assert_totals_are_the_reports(document, report)
        assert documents[0]["total"].items() <= document["total"].items()
    kernels = [row for row in documents[VIEWS.index("kernel")]["rows"] if row["full_name"]]
    assert sum(row["total"]["operations"] for row in kernels) == report["counts"]["kernels"]


def with_ranges(program, seed):
    """Ranges at random times, so that some nest and some only overlap."""
    dice = random.Random(seed)
    for thread in program.threads:
        for _ in range(dice.randrange(40)):
            start = dice.randint(program.start, max(thread.now, program.start))
            times = dict(start_ns=start, end_ns=min(start + dice.randrange(3000 * US), thread.now))
            name = program.string(f"part {dice.randrange(4)}")
            program.add("ranges", thread=thread.id, kind="nvtx", name=name, **times)
    return program


@pytest.mark.parametrize("seed", range(30))
def test_random_programs(gapscope, seed):
    assert_all_views_agree(gapscope, with_ranges(random_program(seed), seed).write())


@pytest.mark.parametrize("seed", range(10))
def test_a_window_of_a_random_program(gapscope, seed):
    program = with_ranges(random_program(seed), seed)
    trace = program.write()
    length = program.meta["end_ns"] - program.start
    assert_all_views_agree(gapscope, f"--from={length // 5}ns", f"--to={length * 4 // 5}ns", trace)


@pytest.mark.parametrize("packed", RECORDINGS[::3], ids=lambda path: path.name)
def test_recordings(gapscope, packed):
    Path("trace").write_bytes(gzip.decompress(packed.read_bytes()))
    report = gapscope("report", "trace", status=None)
    if report.returncode:
        assert gapscope("top", "trace", status=3).stderr == report.stderr
    else:
        assert_all_views_agree(gapscope, "trace")


def test_a_range_and_other_profilers(gapscope):
    program = workloads.pipeline(suffix="py")
    assert_all_views_agree(gapscope, "--range=step", program.write())
    assert_all_views_agree(gapscope, foreign.Export(program).write())
    assert_all_views_agree(gapscope, foreign.write_json(foreign.kineto(program)))


@pytest.mark.parametrize("uuid", [None, "GPU-shared"])
def test_a_job_sums_its_processes(gapscope, tmp_path, uuid):
    ranks = workloads.barrier_job(lambda rank: (200 + 50 * rank) * US, uuid=uuid)
    folder = workloads.write_job(ranks, tmp_path / "job")
    report, document = workloads.report(gapscope, folder), top(gapscope, "line", folder)
    assert_rows_add_up(document)
    assert document["processes"] == 4
    assert document["per_iteration"]["launches"] == 2
    assert document["total"]["operations"] == report["counts"]["kernels"]
    assert document["total"]["busy_ns"] == sum(each["busy_ns"] for each in report["processes"])
    lengths = sum(rank.meta["end_ns"] - rank.start for rank in ranks)
    assert document["total"]["idle_ns"] == lengths - document["total"]["busy_ns"]
    assert ("(other processes)" in [row["name"] for row in document["rows"]]) == bool(uuid)


@pytest.mark.parametrize(
    "options", [["--limit=3"], ["--depth=1"], ["--flat"], ["--libraries", "--sort=host"]]
)
@pytest.mark.parametrize("view", VIEWS)
def test_cutting_and_flattening_lose_nothing(gapscope, view, options):
    trace = with_ranges(random_program(3), 3).write()
    cut = top(gapscope, view, *options, trace)
    assert_rows_add_up(cut)
    assert cut["total"] == top(gapscope, view, trace)["total"]


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_files_rows_changes_nothing(gapscope, seed):
    program = with_ranges(random_program(seed), seed)
    plain, shuffled = program.write("plain"), program.write("shuffled", random.Random(seed))
    for view in VIEWS:
        assert top(gapscope, view, shuffled) == top(gapscope, view, plain)
