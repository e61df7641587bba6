"""The rank that others wait for is named from their waiting, and none is invented."""

from pathlib import Path

import pytest

from support.foreign import kineto, write_json
from support.program import MS, SECOND, US, Program
from support.workloads import (
    ALL_REDUCE,
    barrier_job,
    collective_job,
    report,
    shift_clock,
    write_job,
)


def one_slow(rank, step=0):
    return (3 if rank == 2 else 1) * MS


@pytest.fixture
def analyse(gapscope, tmp_path):
    return lambda programs: report(gapscope, write_job(programs, tmp_path / "job"))


def stragglers(result):
    return [finding for finding in result["findings"] if finding["rule"] == "straggler"]


def assert_names_rank_2(result):
    first = result["findings"][0]
    assert (first["rule"], first["ranks"]) == ("straggler", [2])
    assert "rank 2" in first["title"]
    waiting = [process["waiting_ns"] for process in result["processes"]]
    assert waiting.pop(2) < MS
    assert waiting == pytest.approx([30 * 2 * MS] * len(waiting), rel=0.15)
    return first


def test_spinning_in_nccl_is_waiting(analyse):
    first = assert_names_rank_2(analyse(collective_job(one_slow)))
    assert first["speedup"]["expected"] == pytest.approx(3.06 / 1.06, rel=0.05)
    assert "share the work evenly" in first["fix"]


def test_hosts_clocks_need_not_agree(analyse):
    programs = collective_job(one_slow, hosts=4)
    for program, error in zip(programs, [0, 7 * MS, -40 * MS, 3 * SECOND]):
        shift_clock(program, error)
    assert_names_rank_2(analyse(programs))


def test_traces_cut_at_different_collectives(analyse):
    def work(rank, step):
        return one_slow(rank) + step * step % 7 * 300 * US

    programs = collective_job(work, hosts=4, steps=33)
    del programs[0].rows["gpu_ops"][:4], programs[0].rows["api_calls"][:6]
    shift_clock(programs[0], 9 * MS)
    assert_names_rank_2(analyse(programs))


def test_a_last_rank_that_changes_is_not_blamed(analyse):
    result = analyse(collective_job(lambda rank, step: (3 if rank == step % 4 else 1) * MS))
    (finding,) = stragglers(result)
    assert "changes from step to step" in finding["why"]
    assert (finding["ranks"], finding["speedup"]) == ([], None)


def test_even_ranks_have_no_straggler(analyse):
    assert not stragglers(analyse(collective_job(lambda rank, step: MS)))


def test_the_gpus_of_one_process(analyse):
    program = Program(uuids=["GPU-a", "GPU-b", "GPU-c"])
    for _ in range(30):
        for device, stream in enumerate(program.legacy):
            program.main.launch("forward", one_slow(device), stream)
        collectives = [program.main.launch(ALL_REDUCE, 50 * US, s) for s in program.legacy]
        for row, stream in zip(collectives, program.legacy):
            row["end_ns"] = stream.ready = collectives[2]["end_ns"]
        program.main.sync(device=2)
    (finding,) = stragglers(analyse([program]))
    assert "GPU 2" in finding["title"]


@pytest.mark.parametrize("hosts", [1, 4])
def test_waiting_in_host_code_for_more_gpu_work(analyse, hosts):
    result = analyse(barrier_job(one_slow, hosts=hosts))
    assert_names_rank_2(result)
    assert "idle-gap" not in [finding["rule"] for finding in result["findings"]]


@pytest.mark.parametrize("hosts", [1, 4])
def test_waiting_in_host_code_for_more_host_work(analyse, hosts):
    first = assert_names_rank_2(analyse(barrier_job(lambda rank: 200 * US, one_slow, hosts=hosts)))
    assert "the delay is on its host" in first["fix"]


@pytest.mark.parametrize("hosts", [1, 4])
def test_ranks_that_wait_for_a_timer_have_no_straggler(analyse, hosts):
    assert not stragglers(analyse(barrier_job(one_slow, hosts=hosts, period=10 * MS)))


def plain_ranks(noise=0.01):
    return [Program(n, noise, [f"GPU-{n}"], rank=n, pid=100 + 10 * n) for n in range(4)]


def step(program):
    program.main.launch("advance", 300 * US, at="solve.cu:30 step")
    program.main.sync(at="solve.cu:31 step")


def test_host_work_just_after_the_barrier(analyse):
    programs = plain_ranks()
    for _ in range(30):
        last = max(program.main.now for program in programs)
        for rank, program in enumerate(programs):
            program.main.wait_until(last)
            program.main.work(one_slow(rank))
            step(program)
    assert_names_rank_2(analyse(programs))


@pytest.mark.parametrize("waiters_spin", [True, False])
def test_host_work_just_before_the_barrier(analyse, waiters_spin):
    programs = plain_ranks(noise=0)
    for rank, program in enumerate(programs):
        main, cpu = program.main, 0
        for _ in range(31):
            program.add("thread_states", time_ns=main.now, thread=main.id, cpu_ns=cpu)
            step(program)
            cpu += 309 * US
            program.add("thread_states", time_ns=main.now, thread=main.id, cpu_ns=cpu)
            main.work(2 * MS)
            cpu += 2 * MS if waiters_spin == (rank != 2) else 0
    assert_names_rank_2(analyse(programs))


def test_ranks_that_never_meet_have_no_straggler(analyse):
    programs = plain_ranks()
    for rank, program in enumerate(programs):
        for _ in range(30):
            program.main.work(MS + (rank == 2) * 25 * US)
            step(program)
    assert not stragglers(analyse(programs))


def taking_turns(work):
    programs = [Program(n, 0.01, ["GPU-0"], rank=n, pid=100 + 10 * n) for n in range(4)]
    for _ in range(30):
        free = 0
        for rank in (0, 1, 3, 2):
            main = programs[rank].main
            programs[rank].legacy[0].ready = free
            free = main.launch("advance", work(rank), at="solve.cu:30 step")["end_ns"]
            main.sync(at="solve.cu:31 step")
        for program in programs:
            program.main.wait_until(free + 400 * US)
    return programs


def test_the_last_turn_on_a_shared_gpu_is_no_straggler(analyse):
    result = analyse(taking_turns(lambda rank: MS))
    assert not stragglers(result)
    assert result["processes"][0]["waiting_ns"] > 80 * MS
    assert all(f["speedup"]["high"] < 1.15 for f in result["findings"] if f["speedup"])


def test_evening_out_work_on_a_shared_gpu_is_promised_little(analyse):
    (finding,) = stragglers(analyse(taking_turns(lambda rank: (20 if rank == 2 else 1) * 200 * US)))
    assert finding["ranks"] == [2]
    assert finding["speedup"]["high"] < 1.1


@pytest.mark.parametrize("job", [collective_job, barrier_job])
def test_a_straggler_across_reports_of_nodes(gapscope, tmp_path, job):
    Path("reports").mkdir()
    for rank, program in enumerate(job(one_slow, hosts=4)):
        trace = program.write(f"{rank}.gapscope")
        gapscope("report", "--format", "json", "-o", f"reports/{rank}.json", trace)
    assert_names_rank_2(report(gapscope, "reports"))


def later(programs, ns):
    for program in programs:
        shift_clock(program, ns)
    return programs


def write_cycles(*cycles):
    """As tensorboard_trace_handler does: a file for each rank and cycle, with no host's name."""
    Path("cycles").mkdir()
    for number, programs in enumerate(cycles):
        for program in programs:
            rank = program.meta["rank"]
            document = {"distributedInfo": {"rank": rank}, **kineto(program)}
            write_json(document, f"cycles/{rank}.{number}.pt.trace.json")
    return "cycles"


@pytest.mark.parametrize("apart", [0, 10 * SECOND])
def test_a_rank_does_not_wait_for_itself(gapscope, apart):
    first, second = collective_job(one_slow)[2], collective_job(one_slow)[0]
    second.meta.update(rank=2, pid=first.meta["pid"])
    result = report(gapscope, write_cycles([first], later([second], apart)))
    assert not stragglers(result)
    assert [process["waiting_ns"] for process in result["processes"]] == [0, 0]
    assert "2 separate runs or profiling cycles" in result["notes"][0]


@pytest.mark.parametrize("job", [collective_job, barrier_job])
@pytest.mark.parametrize("as_reports", [False, True])
def test_traces_of_one_host_that_do_not_overlap_never_met(gapscope, job, as_reports):
    programs = job(one_slow)
    paths = [programs[0].write("first"), later(programs, SECOND)[2].write("second")]
    if as_reports:
        for path in paths:
            gapscope("report", "-o", f"{path}.json", path)
        paths = [f"{path}.json" for path in paths]
    result = report(gapscope, *paths)
    assert not stragglers(result)
    assert [process["waiting_ns"] for process in result["processes"]] == [0, 0]


def test_a_cycle_is_compared_only_with_the_same_cycle_of_other_ranks(gapscope):
    even, uneven = collective_job(lambda rank, step: MS), collective_job(one_slow)
    result = report(gapscope, write_cycles(even[1:], later(uneven, SECOND)))
    (finding,) = stragglers(result)
    assert finding["ranks"] == [2] and "30 of 30" in finding["why"]
    waited = [process["rank"] for process in result["processes"] if process["waiting_ns"] > 9 * MS]
    assert waited == [0, 1, 3]


def test_of_several_cycles_the_one_with_most_waiting_is_told(gapscope):
    mild = [collective_job(lambda rank, step: (2 if rank == 1 else 1) * MS) for _ in range(2)]
    folder = write_cycles(
        mild[0], later(collective_job(one_slow), SECOND), later(mild[1], 2 * SECOND)
    )
    (finding,) = stragglers(report(gapscope, folder))
    assert finding["ranks"] == [2] and "30 of 30" in finding["why"]


def test_collectives_beside_computing_do_not_multiply_the_gain(analyse):
    """Each of four buckets is reduced on a second stream while the next is computed."""

    def rank_of(rank):
        program = Program(rank=rank, pid=1000 + rank, uuids=(f"GPU-{rank}",))
        main, side = program.main, program.stream()
        for step in range(20):
            begun = program.start + step * 25 * MS
            main.wait_until(begun + (8 * MS if rank == 2 else 0))
            for bucket in range(4):
                side.ready = max(side.ready, main.launch(f"backward{bucket}", 4 * MS)["end_ns"])
                reduce = main.launch("ncclDevKernel_AllReduce", 0, side, grid=8)
                reduce["end_ns"] = side.ready = begun + (12 + 4 * bucket) * MS + 900 * US
            main.sync()
        return program

    (finding,) = stragglers(analyse([rank_of(rank) for rank in range(4)]))
    assert finding["speedup"]["expected"] == pytest.approx(25 / 17, rel=0.1)
