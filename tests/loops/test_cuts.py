"""Where iterations end, when some calls are no part of the body."""

from support.program import US, Program


def test_a_stray_call_before_the_end_of_a_pass_does_not_cut_its_iteration_short(analyse):
    program = Program()
    main = program.main
    for step in range(60):
        for line in range(12):
            main.launch(f"layer{line}", 50 * US, at=f"train.cu:{line + 1} step")
            if step == 20 and line == 3:
                main.malloc(1 << 20, at="pool.cu:9 grow")
        main.sync(at="train.cu:20 step")
        if step % 20 == 0:
            main.sync(at="train.cu:22 log")
    assert analyse(program)["rates"]["launches"] == 12


def test_a_prompts_layers_are_not_iterations_of_the_decoding_loop(analyse):
    program = Program()
    main = program.main
    for _ in range(8):
        for _ in range(6):
            main.launch("wide", 20 * US, at="llm.cu:3 prompt")
            main.launch("gather", 20 * US, at="llm.cu:4 cache")
        main.sync(at="llm.cu:20 sample")
        for _ in range(31):
            main.launch("gather", 20 * US, at="llm.cu:4 cache")
            for line in range(10):
                main.launch(f"narrow{line}", 10 * US, at=f"llm.cu:{line + 5} token")
            main.sync(at="llm.cu:20 sample")
    assert 8 * 31 <= analyse(program)["loops"][0]["iterations"] <= 8 * 32
