"""GPU memory by line: the peak, the churn and what was never freed."""

import pytest
from support import foreign, scenes
from support.program import US, Program
from support.rows import find, names, top

MIB = 1 << 20


class Heap:
    """Gives the simulated calls addresses, and hands freed ones out again."""

    def __init__(self, program):
        self.main, self.rows = program.main, program.rows["allocations"]
        self.spare, self.next = [], 1 << 40

    def take(self, size, address=None, **call):
        self.next += 1 << 32
        if address is None:
            address = self.spare.pop() if self.spare else self.next
        self.main.malloc(size, **call)
        self.rows[-1]["address"] = address
        return address, size

    def give(self, block, **call):
        self.main.free(block[1], **call)
        self.rows[-1]["address"] = block[0]
        self.spare.append(block[0])


def hoarding():
    program = Program()
    main, heap = program.main, Heap(program)
    model = heap.take(64 * MIB, at="app.cu:3 main")
    heap.take(256 * MIB, memory="pinned", api="cudaMallocHost", at="app.cu:4 main")
    for step in range(40):
        heap.take(2 * MIB, at="app.cu:6 main")
        scratch = heap.take(8 * MIB, at="app.cu:7 main")
        main.launch("advance", 200 * US, at="app.cu:8 main")
        heap.give(scratch, at="app.cu:9 main")
        if step == 30:
            program.peak_ns = main.now - program.start + 40 * US - 1
            heap.give(heap.take(1024 * MIB, at="app.cu:20 save"), at="app.cu:22 save")
    heap.give(model, at="app.cu:12 main")
    return program


def amounts(rows, key):
    return {row["name"]: row["total"][key] // MIB for row in rows["rows"] if row["total"][key]}


def test_the_peak_the_churn_and_the_leak_have_their_lines(divide):
    program = hoarding()
    rows = divide(program, "memory")
    assert names(rows)[:4] == ["app.cu:20", "app.cu:3", "app.cu:6", "app.cu:7"]
    assert amounts(rows, "peak_bytes") == {"app.cu:20": 1024, "app.cu:3": 64, "app.cu:6": 62}
    assert amounts(rows, "unfreed_bytes") == {"app.cu:6": 80}
    churn = find(rows, "app.cu:7")["per_iteration"]
    assert churn["allocated_bytes"] == churn["freed_bytes"] == pytest.approx(8 * MIB, rel=1e-5)
    assert rows["memory"] == dict(
        peak_time_ns=program.peak_ns, pinned_peak_bytes=256 * MIB, cached=False
    )
    assert names(divide(program, "memory", "--sort=unfreed"))[0] == "app.cu:6"


def test_the_text_says_it_in_a_sentence(gapscope):
    text = " ".join(gapscope("top", "--by=memory", hoarding().write()).stdout.split())
    assert "GPU memory peaked at 1.12 GiB" in text and "80 MiB was never freed" in text
    assert "and frees 2 MiB less" in text


def test_a_pool_that_fills_at_first_is_not_said_to_grow(gapscope):
    program = Program()
    heap = Heap(program)
    for step in range(40):
        program.main.launch("advance", 200 * US, at="app.cu:8 main")
        if step == 12:
            heap.take(40 * MIB, at="pool.cu:5 grow", cost=US)
        program.main.sync(at="app.cu:9 main")
    text = " ".join(gapscope("top", "--by=memory", program.write()).stdout.split())
    assert "In only 1 of 40 iterations" in text and "grows" not in text


def test_a_window_has_its_own_peak_with_what_was_there_before(divide):
    program = hoarding()
    rows = divide(program, "memory", f"--from={program.peak_ns + 500 * US}ns")
    assert amounts(rows, "peak_bytes") == {"app.cu:3": 64, "app.cu:6": 80, "app.cu:7": 8}


def test_blocks_with_no_address_are_paired_by_size(divide):
    program = Program()
    heap = Heap(program)
    kept = heap.take(2 * MIB, 0, api="cuMemCreate", at="app.cu:3 main")
    heap.take(4 * MIB, 0, api="cuMemCreate", at="app.cu:4 main")
    heap.take(2 * MIB, 0, api="cuMemCreate", at="app.cu:5 main")
    heap.give(kept, api="cuMemRelease")
    assert amounts(divide(program, "memory"), "unfreed_bytes") == {"app.cu:3": 2, "app.cu:4": 4}


def test_an_address_that_comes_again_or_a_reset_ends_a_block(divide):
    program = Program()
    heap = Heap(program)
    heap.take(10 * MIB, 4096, at="app.cu:3 main")
    heap.take(12 * MIB, 4096, at="app.cu:4 main")
    program.main.call("cudaDeviceReset")
    heap.take(11 * MIB, at="app.cu:5 main")
    assert amounts(divide(program, "memory"), "peak_bytes") == {"app.cu:4": 12}


def test_a_wrappers_line_is_divided_among_its_callers(divide):
    program = Program()
    heap = Heap(program)
    for line, size in (3, 10), (4, 30):
        heap.take(size * MIB, at=[f"app.cu:{line} main", "util.h:9 checked_malloc"])
    wrapper = find(divide(program, "memory"), "util.h:9")
    assert amounts({"rows": wrapper["children"]}, "peak_bytes") == {
        "from app.cu:4": 30,
        "from app.cu:3": 10,
    }


def test_an_address_can_go_to_an_allocation_that_began_before_its_free(divide):
    program = Program()
    heap, other = Heap(program), Heap(program)
    block = heap.take(10 * MIB, at="app.cu:3 main")
    other.main = program.thread()
    other.take(10 * MIB, block[0], cost=500 * US, at="app.cu:20 worker")
    program.main.work(100 * US)
    heap.give(block)
    assert amounts(divide(program, "memory"), "unfreed_bytes") == {"app.cu:20": 10}


def test_a_free_of_unknown_memory_takes_nothing_off(divide):
    program = Program()
    heap = Heap(program)
    heap.take(10 * MIB, at="app.cu:3 main")
    heap.give((4096, 10 * MIB))
    rows = divide(program, "memory")
    assert amounts(rows, "unfreed_bytes") == {"app.cu:3": 10}
    assert any("while recording was off" in note for note in rows["notes"])


def test_a_frameworks_cache_is_said_to_hide_its_tensors(divide):
    program = Program()
    Heap(program).take(20 * MIB, at=["fit.py:3 fit", scenes.operator("empty")])
    rows = divide(program, "memory")
    assert rows["memory"]["cached"] and "PyTorch's own cache hides its tensors" in rows["notes"][0]


def test_a_cache_that_was_turned_off_hides_nothing(divide):
    program = Program(**{"env.PYTORCH_NO_CUDA_MEMORY_CACHING": "1"})
    Heap(program).take(20 * MIB, at=["fit.py:3 fit", scenes.operator("empty")])
    rows = divide(program, "memory")
    assert not rows["memory"]["cached"] and not rows["notes"]


def test_a_trace_without_sizes_still_counts_the_calls(gapscope):
    rows = top(gapscope, "memory", foreign.Export(hoarding()).write())
    assert rows["total"]["allocations"] == 82 and rows["total"]["peak_bytes"] == 0
    assert any("does not give the sizes" in note for note in rows["notes"])
