"""A program that leaves a constructed trace where the recorder would, to test what surrounds it.

Run as a script, it takes `fixed` for the form with no finding, and does nothing unless
GAPSCOPE_OUTPUT is set.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support.program import US, Program  # noqa: E402


def smoothing(fixed=False, iterations=50, kernel_time=200 * US, **meta):
    """A loop whose slow form allocates and frees a buffer in each iteration."""
    program = Program(**meta)
    main = program.main
    with main.frame("main.cu:41 main"), main.range("solve"):
        for _ in range(iterations):
            with main.range("frame"):
                if not fixed:
                    main.malloc(8 << 20, at="filter.cu:79 smooth")
                main.launch("blur", kernel_time, at="filter.cu:80 smooth")
                if not fixed:
                    main.free(8 << 20, at="filter.cu:88 smooth")
                main.work(150 * US)
                main.sync(at="filter.cu:95 smooth")
    return program


def install(path):
    """Writes an executable at `path` that runs this file."""
    path = Path(path)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -BS "{Path(__file__).resolve()}" "$@"\n')
    path.chmod(0o755)
    return path


def main():
    meta, name = {"pid": os.getpid()}, f"node.{os.getpid()}.gapscope"
    for variable in "RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID":
        if variable in os.environ:
            meta["rank"] = os.environ[variable]
            name = f"node.rank{meta['rank']}.{os.getpid()}.gapscope"
            break
    if "GAPSCOPE_OUTPUT" in os.environ:
        folder = Path(os.environ["GAPSCOPE_OUTPUT"])
        folder.mkdir(exist_ok=True)
        smoothing("fixed" in sys.argv, **meta).write(folder / f"{name}.new").rename(folder / name)
    print("done")


if __name__ == "__main__":
    main()
