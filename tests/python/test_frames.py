"""The recorder's Python frames, under each CPython version that is at hand.

GAPSCOPE_PYTHONS names a folder with an installation in 3.9/, 3.10/ and so on.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PYTHONS = os.environ.get("GAPSCOPE_PYTHONS")


def interpreter(version):
    folder = Path(PYTHONS, version, "bin") if PYTHONS else None
    found = shutil.which(f"python{version}", path=folder)
    # A version manager leaves stand-ins for versions that it cannot run.
    if not found or subprocess.run([found, "-V"], capture_output=True, check=False).returncode:
        pytest.skip(f"there is no Python {version}: set GAPSCOPE_PYTHONS")
    return found


@pytest.mark.parametrize("version", [f"3.{minor}" for minor in range(9, 15)])
def test_frames_agree_with_the_interpreter(build, version):
    script = Path(__file__).with_name("compare_frames.py")
    command = [interpreter(version), script, build / "tests/python/frames.so"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 4000


def test_a_free_threaded_build_is_left_alone(build):
    start = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).gs_python_start() & 0xFF)"
    reader = build / "tests/python/frames.so"
    subprocess.run([interpreter("3.14t"), "-c", start, reader], check=True)
