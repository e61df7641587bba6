"""Keeps recordings of the samples here, without what names the machine that made them.

    PYTHONPATH=tests python3 -m traces.scrub FOLDER/PAIR/FORM...

FOLDER comes from `bench.accuracy collect`, recorded with `gapscope record` so that it has symbols.
"""

import gzip
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench.accuracy import measured_times
from support import pairs

HERE = Path(__file__).parent
OUTPUTS = HERE / "outputs.json"
PUBLIC_PREFIXES = ("/usr/", "/lib/", "/tmp/tmpxft_")

# Names are not enough for source files: they tell library code from the user's by their folders.
RELOCATIONS = [
    (r".*/(site-packages/.*)", r"/usr/lib/python3/\1"),
    (r".*/(lib/python3[.\d]*/.*)", r"/usr/\1"),
    (r"/usr/local/nvidia/.*/(.*)", r"/usr/lib/\1"),
    (r".*/((?:samples|tests)/.*)", r"\1"),
]

EDITS = """
    UPDATE meta SET value = 'host' WHERE key = 'host';
    UPDATE meta SET value = neutral(value) WHERE key IN ('program', 'cupti_path');
    UPDATE meta SET value = '0' WHERE key = 'env.CUDA_VISIBLE_DEVICES';
    DELETE FROM meta WHERE key LIKE 'env.%' AND value LIKE '%/%';
    UPDATE devices SET uuid = printf('GPU-00000000-0000-0000-0000-%012d', id);
    UPDATE modules SET path = neutral(path);
    UPDATE symbols SET file = neutral(file);
    VACUUM;
"""

ALL_TEXT = """
    SELECT value || '' FROM meta UNION SELECT text FROM strings UNION SELECT name FROM threads
    UNION SELECT path FROM modules UNION SELECT name FROM shapes
    UNION SELECT file FROM symbols UNION SELECT function FROM symbols
"""


def neutral(path):
    for pattern, replacement in RELOCATIONS:
        if re.fullmatch(pattern, path):
            return re.sub(pattern, replacement, path)
    return path if not path.startswith("/") or path.startswith(PUBLIC_PREFIXES) else Path(path).name


def private_paths(trace):
    """Absolute paths, in any text, that are not the same on every machine."""
    texts = "\n".join(text for (text,) in trace.execute(ALL_TEXT))
    found = re.findall(r"(?:^|[ =])(/[\w.]+/\S*)", texts, re.MULTILINE)
    return {path for path in found if not path.startswith(PUBLIC_PREFIXES)}


def scrubbed(original):
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(original, Path(folder, "copy"))
        with closing(sqlite3.connect(copy)) as trace:
            if not trace.execute("SELECT 1 FROM meta WHERE key = 'resolved'").fetchone():
                sys.exit(f"{original} has no symbols: record it with `gapscope record`")
            trace.create_function("neutral", 1, neutral)
            trace.executescript(EDITS)
            if left := private_paths(trace):
                sys.exit(f"{original} still holds {sorted(left)}: add a rule for them")
        return copy.read_bytes()


def keep(recording, outputs):
    name = f"{recording.parent.name}.{recording.name}"
    files = sorted(recording.glob("*.gapscope"))
    for index, file in enumerate(files):
        part = f".{index}" if len(files) > 1 else ""
        (HERE / f"{name}{part}.gapscope.gz").write_bytes(gzip.compress(scrubbed(file), mtime=0))
    outputs[name] = {"printed": recording.with_suffix(".txt").read_text()}
    if pair := pairs.load().get(recording.parent.name):
        outputs[name]["lines"] = sorted(pair.marked_lines())
    if recording.with_name("untraced.json").exists():
        outputs[name]["untraced_ns"] = measured_times(recording.parent)


def main():
    outputs = json.loads(OUTPUTS.read_text()) if OUTPUTS.exists() else {}
    for recording in sys.argv[1:]:
        keep(Path(recording), outputs)
    OUTPUTS.write_text(json.dumps(outputs, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
