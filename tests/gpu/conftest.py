"""Tests that run the samples on a GPU: `make check-gpu`.

With no build folder, GAPSCOPE_BUNDLE names an unpacked bundle, and GAPSCOPE_BUILD a folder that
holds samples/ and tests/gpu/ as they were built.
"""

import ctypes
import os
from pathlib import Path

import pytest

from gpu.machine import Machine
from support.pairs import SAMPLES

BUILD = Path(os.environ.get("GAPSCOPE_BUILD", SAMPLES.parent / "build")).resolve()
BUNDLE = os.environ.get("GAPSCOPE_BUNDLE")


def has_gpu():
    count = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return not driver.cuInit(0) and not driver.cuDeviceGetCount(ctypes.byref(count)) and count.value


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    if not has_gpu():
        pytest.skip("there is no NVIDIA GPU here")
    if not (BUILD / "samples/step-sync").exists():
        pytest.skip("the samples are not built: run `make check-gpu`")
    bundle = Path(BUNDLE).resolve() if BUNDLE else None
    return Machine(
        command=bundle / "bin/gapscope" if bundle else BUILD / "gapscope",
        library=bundle / "lib/libgapscope.so" if bundle else BUILD / "libgapscope.so",
        build=BUILD,
        folder=tmp_path_factory.mktemp("gpu"),
    )
