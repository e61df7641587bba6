"""Simulated programs that the tests of importers and jobs, and the fuzzers' seeds, share."""

import json

from .program import EPOCH, US, Program

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


def report(gapscope, *arguments):
    return json.loads(gapscope("report", "--format", "json", *arguments).stdout)


def pipeline(steps=20, suffix="cu", **meta):
    """Every kind of operation and link, with a cudaFree that waits in each step."""
    program = Program(noise=0.02, **meta)
    main, side, event = program.main, program.stream(), program.event()
    with main.frame(f"main.{suffix}:41 main"):
        for _ in range(steps):
            with main.range("step"):
                main.work(150 * US)
                main.copy(1 << 16, "pinned", "device", side, at=f"io.{suffix}:12 upload")
                main.record(event, side)
                main.stream_wait(program.legacy[0], event)
                main.memset(4096)
                main.launch("blur(float*)", 200 * US, at=f"filter.{suffix}:80 smooth")
                main.free(8 << 20, at=f"filter.{suffix}:88 smooth")
        main.sync()
    return program


def _ranks(count, hosts, uuid):
    return [
        Program(
            seed=rank,
            noise=0.01,
            uuids=[uuid or f"GPU-{rank}"],
            rank=rank,
            pid=1000 + 10 * rank,
            host=f"node{rank % hosts}",
        )
        for rank in range(count)
    ]


def shift_clock(program, ns):
    """As if the host's clock were wrong by so much."""
    program.meta["start_ns"] += ns
    program.meta["end_ns"] = max(program.main.now, program.device_ready()) + ns
    for rows in program.rows.values():
        for row in rows:
            row.update({key: row[key] + ns for key in ("start_ns", "end_ns") if key in row})


def collective_job(work, count=4, hosts=1, steps=30):
    """`work(rank, step)` is the time of each rank's kernel before an NCCL all-reduce."""
    ranks = _ranks(count, hosts, None)
    for step in range(steps):
        collectives = []
        for rank, program in enumerate(ranks):
            program.main.launch("forward", work(rank, step), at="train.cu:20 step")
            collectives.append(program.main.launch(ALL_REDUCE, 50 * US, at="train.cu:21 step"))
        end = max(row["end_ns"] for row in collectives)
        for row, program in zip(collectives, ranks):
            row["end_ns"] = program.legacy[0].ready = end
            program.main.sync(at="train.cu:22 step")
    return ranks


def barrier_job(gpu_work, host_work=lambda rank: 0, count=4, hosts=1, uuid=None, period=0):
    """Ranks that meet in host code after each step; with a `period`, they only wait for a timer."""
    ranks = _ranks(count, hosts, uuid)
    for step in range(1, 31):
        for rank, program in enumerate(ranks):
            program.main.launch("prepare", 20 * US, at="solve.cu:29 step")
            program.main.work(host_work(rank))
            program.main.launch("advance", gpu_work(rank), at="solve.cu:30 step")
            program.main.sync(at="solve.cu:31 step")
        last = max(program.main.now for program in ranks)
        for program in ranks:
            program.main.wait_until(EPOCH + step * period if period else last + 5 * US)
    return ranks


def write_job(programs, folder):
    folder.mkdir()
    for program in programs:
        program.write(folder / f"{program.meta['host']}.{program.meta['pid']}.gapscope")
    return folder
