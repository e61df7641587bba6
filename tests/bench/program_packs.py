"""Carries the folders of program_runs.py to another machine, in compressed files of bounded size.

A file is several programs' archives end to end, so `tar -xif FILE` unpacks it too.
"""

import io
import lzma
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LARGEST_FILE = 16_000_000
PATTERN = "runs-*.tar.xz"
PRESET = 1


class BoundedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > LARGEST_FILE:
            raise OverflowError
        return super().write(data)


def compress(program: Path) -> bytes:
    """Empty for a program that does not fit in a file."""
    buffer = BoundedBuffer()
    try:
        with lzma.open(buffer, "wb", preset=PRESET) as stream:
            with tarfile.open(fileobj=stream, mode="w") as archive:
                archive.add(program, program.name)
    except OverflowError:
        print(f"{program.name} is too large to pack. Make it run more briefly.", file=sys.stderr)
        return b""
    return buffer.getvalue()


def pack(top: Path, folder: Path) -> None:
    """The smallest programs go in the first files."""
    with ThreadPoolExecutor() as pool:
        archives = sorted(pool.map(compress, top.iterdir()), key=len)
    files: list[bytearray] = []
    for archive in filter(None, archives):
        if not files or len(files[-1]) + len(archive) > LARGEST_FILE:
            files.append(bytearray())
        files[-1] += archive
    for number, contents in enumerate(files, 1):
        (folder / PATTERN.replace("*", str(number))).write_bytes(contents)


def unpack(folder: Path, top: Path) -> None:
    for path in folder.glob(PATTERN):
        if subprocess.run(["tar", "-xif", path, "-C", top]).returncode:
            raise OSError(f"cannot unpack {path}. Copy it again.")
