"""The machine's own NVIDIA driver, for tests that need a GPU."""

import ctypes

import pytest


def load_or_skip():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        pytest.skip("there is no NVIDIA driver here")
