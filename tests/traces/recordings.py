"""The recordings kept here. outputs.json has what each printed, and its pair's untraced times."""

import dataclasses
import gzip
import json
from pathlib import Path

from support import pairs

HERE = Path(__file__).parent
OUTPUTS = json.loads((HERE / "outputs.json").read_text())
PAIRS = pairs.load()


def kept(form):
    """The pairs that have a recording of this form."""
    return [pair for pair in PAIRS.values() if f"{pair.name}.{form}" in OUTPUTS]


class Recording:
    """NAME.FORM, unpacked into a folder, with its JSON report."""

    def __init__(self, name, folder, gapscope):
        self.folder, self.gapscope = folder, gapscope
        pair = PAIRS.get(name.split(".")[0])
        self.pair = pair and dataclasses.replace(pair, lines=OUTPUTS[name]["lines"])
        self.printed = OUTPUTS[name]["printed"]
        self.output = pairs.parse_output(self.printed)
        self.untraced_ns = OUTPUTS[name].get("untraced_ns")
        for packed in HERE.glob(f"{name}.*gapscope.gz"):
            (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        self.report = self.report_with(*(pair.report_options if pair else []))
        self.whole_report = self.report_with() if pair and pair.once else self.report

    @property
    def measured_speedup(self):
        return self.untraced_ns["slow"] / self.untraced_ns["fixed"]

    def report_with(self, *options):
        return json.loads(self.gapscope("report", "--format", "json", *options, self.folder).stdout)
