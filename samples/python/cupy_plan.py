"""FFTs with CuPy's plan cache off, so that each makes a plan. The fixed form leaves it on."""

import cupy
from sample import Sample, main


def transform(sample: Sample) -> list[complex]:
    if not sample.fixed:
        cupy.fft.config.get_plan_cache().set_size(0)
    signal = cupy.arange(1 << 24, dtype=cupy.float32).astype(cupy.complex64).reshape(-1, 4096)
    for _ in sample.steps(150, cupy.cuda.Device().synchronize):
        spectrum = cupy.fft.fft(signal)  # expect: repeated-setup hidden-sync
    return list(spectrum[0, :16].tolist())


if __name__ == "__main__":
    main(transform)
