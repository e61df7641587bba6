"""Checks the shape of the C sources: which way includes point, that the analysis has no cycles,
that a type's name means one thing, and that thresholds have names. The exit status is 1 on a fault.
"""

import argparse
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePath

MOST_BARE_THRESHOLDS = 5
THRESHOLDS = "src/model/thresholds.h"
ANALYSIS = ("model", "replay", "findings", "rules", "breakdown", "analysis")

# The direction of the data. A stage may include those on earlier lines.
STAGES = [
    ["util"],
    ["trace"],
    ["import", "symbols"],
    *([stage] for stage in ANALYSIS),
    ["report"],
    ["job"],
    ["check", "trial"],
    ["cli"],
]

# Folders beside that flow: what each may include, and the stages that may include it.
# Those that start the traced program or run inside it stay clear of the analysis.
BESIDE: dict[str, tuple[set[str], set[str]]] = {
    "calibrate": ({"util", "trace"}, {"cli"}),
    "config": ({"util", "trace", "model", "analysis"}, {"check", "trial", "cli"}),
    "launch": ({"util", "trace", "config"}, {"trial", "cli"}),
    "cupti": ({"util", "trace", "config", "calibrate"}, {"trial"}),
}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">].*', re.M)
COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|//[^\n]*|(["'])(?:\\.|[^\\\n])*?\1""", re.S)
NUMBER = re.compile(r"\.?\d(?:[eEpP][-+]|[\w.])*")
TOKEN = re.compile(NUMBER.pattern + r"|\w+|->|<<=?|>>=?|&&|\|\||[-+*/%&|^<>=!]=|[^\s\\]")
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
COMPARISONS = {"<", ">", "<=", ">="}
COMPARING_FUNCTIONS = {"gs_exceeds", "gs_reaches"}
# What binds less tightly than a comparison, and so ends one of its sides.
SIDE_ENDS = COMPARISONS | set("== != && || | ^ ? : , ; = += -= *= /= |= &= { } # return".split())

Graph = dict[str, dict[str, str]]  # for each file, those that it needs and why


@dataclass
class Source:
    path: str
    lines: list[str]
    includes: list[tuple[int, str]]  # the line, and the included file's path from the root
    tokens: list[str]
    token_lines: list[int]

    def place(self, token: int) -> str:
        return f"{self.path}:{self.token_lines[token]}"


def blanked(text: str, keep_strings: bool) -> str:
    """Without comments, and with every line where it was."""

    def blank(match: re.Match[str]) -> str:
        if match[0].startswith("/"):
            return " " + "\n" * match[0].count("\n")
        return match[0] if keep_strings else " TEXT " + "\n" * match[0].count("\n")

    return COMMENT_OR_TEXT.sub(blank, text)


def includes_of(root: Path, file: Path, code: str) -> Iterator[tuple[int, str]]:
    for match in INCLUDE.finditer(code):
        places = (folder / match[1] for folder in (file.parent, root / "src", root))
        if found := next(filter(Path.is_file, places), None):
            yield code.count("\n", 0, match.start()) + 1, os.path.relpath(found, root)


def read(root: Path, file: Path) -> Source:
    text = file.read_text()
    code = blanked(text, keep_strings=True)
    lines = blanked(INCLUDE.sub("", code), keep_strings=False).split("\n")
    found = [(token, n) for n, line in enumerate(lines, 1) for token in TOKEN.findall(line)]
    return Source(
        str(file.relative_to(root)),
        text.split("\n"),
        list(includes_of(root, file, code)),
        [token for token, _ in found],
        [line for _, line in found],
    )


def read_tree(root: Path) -> list[Source]:
    files = (file for top in ("src", "report", "cupti") for file in (root / top).rglob("*.[ch]"))
    return [read(root, file) for file in sorted(files)]


def with_depths(tokens: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Each token with the number of brackets around it. A bracket lies outside itself."""
    depth = 0
    for token in tokens:
        step = NESTING.get(token, 0)
        yield token, min(depth, depth + step)
        depth += step


def folder_of(path: str) -> str:
    return PurePath(path.removeprefix("src/")).parts[0]


def rule_of(path: str) -> str | None:
    return PurePath(PurePath(path).parts[2]).stem if folder_of(path) == "rules" else None


def allowed_includes() -> dict[str, set[str]]:
    allowed = {folder: {folder, *needs} for folder, (needs, _) in BESIDE.items()}
    earlier: set[str] = set()
    for peers in STAGES:
        for stage in peers:
            beside = {folder for folder, (_, users) in BESIDE.items() if stage in users}
            allowed[stage] = {stage} | earlier | beside
        earlier |= set(peers)
    return allowed


def wrong_includes(sources: list[Source]) -> Iterator[str]:
    allowed = allowed_includes()
    for source in sources:
        folder, rule = folder_of(source.path), rule_of(source.path)
        if folder not in allowed:
            yield f"{source.path}: its folder has no place yet: add it to STAGES or BESIDE"
            continue
        for line, path in source.includes:
            fault = f"{source.path}:{line}: includes {path}"
            if folder_of(path) not in allowed[folder]:
                yield f"{fault}, against the data: {folder} may not include {folder_of(path)}"
            elif rule and rule_of(path) not in (None, rule):
                yield f"{fault}, of another rule: move what they share to src/findings"


def unit_of(path: str) -> str:
    return os.path.splitext(path)[0]


def defined_functions(source: Source) -> list[str]:
    outline = " ".join(token for token, depth in with_depths(source.tokens) if depth == 0)
    heads = re.findall(r"([^;{}]*?)\b(gs_\w+) \( \) \{", outline)
    return [name for before, name in heads if "static" not in before.split()]


def needs_of(source: Source, homes: dict[str, str]) -> Iterator[tuple[str, str]]:
    for line, path in source.includes:
        yield unit_of(path), f"{source.path}:{line} includes {path}"
    for index, (token, depth) in enumerate(with_depths(source.tokens)):
        if depth > 0 and token in homes:
            yield unit_of(homes[token]), f"{source.place(index)} uses {token} of {homes[token]}"


def dependencies(sources: list[Source]) -> Graph:
    homes = {name: source.path for source in sources for name in defined_functions(source)}
    graph: Graph = {unit_of(source.path): {} for source in sources}
    for source in sources:
        unit = unit_of(source.path)
        for needed, why in needs_of(source, homes):
            if needed != unit and needed in graph:
                graph[unit].setdefault(needed, why)
    return graph


def shortest_cycle(graph: Graph, start: str) -> list[str]:
    """The files on it from `start` on, or none."""
    paths, seen = [[start]], {start}
    for path in paths:
        if start in graph[path[-1]]:
            return path
        paths += [[*path, unit] for unit in graph[path[-1]] if unit not in seen]
        seen.update(graph[path[-1]])
    return []


def cycles(sources: list[Source]) -> Iterator[str]:
    graph = dependencies(sources)
    found = {frozenset(cycle): cycle for unit in graph if (cycle := shortest_cycle(graph, unit))}
    for cycle in sorted(found.values(), key=len):
        reasons = [graph[unit][needed] for unit, needed in zip(cycle, cycle[1:] + cycle[:1])]
        yield "\n    ".join([f"a cycle: {' -> '.join(cycle + cycle[:1])}", *reasons])


def declaration_at(source: Source, start: int) -> list[tuple[str, int]]:
    return list(takewhile(lambda each: each != (";", 0), with_depths(source.tokens[start:])))


def typedef_names(declaration: list[tuple[str, int]]) -> list[str]:
    outline = " ".join(token for token, depth in declaration if depth == 0)
    if outline.endswith("( ) ( )"):
        return re.findall(r"\( \* (\w+)", " ".join(token for token, _ in declaration))[:1]
    return re.findall(r"(\w+)(?: \( \)| \[ \])*(?: ,|$)", outline)


def typedef_meaning(source: Source, declaration: list[tuple[str, int]]) -> str:
    """The same for two typedefs of one type. A struct with no tag is a new type each time."""
    text = " ".join(token for token, _ in declaration)
    outline = " ".join(token for token, depth in declaration if depth == 0)
    if re.match(r"(struct|union|enum) \{|GS_LIST ", outline):
        return source.path
    return outline.replace(" { }", "") if "{" in outline else text


def type_definitions(source: Source) -> Iterator[tuple[str, str, str]]:
    """The name, meaning and place of each."""
    for index, token in enumerate(source.tokens):
        if token == "typedef":
            declaration = declaration_at(source, index + 1)
            for name in typedef_names(declaration):
                yield name, typedef_meaning(source, declaration), source.place(index)
        elif token == "{" and source.tokens[index - 2] in ("struct", "union", "enum"):
            tag = f"{source.tokens[index - 1]} (the tag)"
            yield tag, source.path, source.place(index)


def ambiguous_types(sources: list[Source]) -> Iterator[str]:
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for source in sources:
        for name, meaning, place in type_definitions(source):
            meanings[name].setdefault(meaning, place)
    for name, places in meanings.items():
        if name.startswith("gs_") and len(places) > 1:
            yield f"{name} names different types: {', '.join(places.values())}"


def side(tokens: list[str], comparison: int, step: int) -> list[str]:
    """What stands on one side of a comparison, from there outwards, less its subscripts."""
    taken, depth, subscripts = [], 0, 0
    for index in range(comparison + step, len(tokens) if step > 0 else -1, step):
        token = tokens[index]
        if depth == 0 and (token in SIDE_ENDS or step * NESTING.get(token, 0) < 0):
            break
        depth += step * NESTING.get(token, 0)
        subscripts += step * {"[": 1, "]": -1}.get(token, 0)
        if not subscripts:
            taken.append(token)
    return taken


def holds_threshold(tokens: list[str]) -> bool:
    """0, 1 and 2 count things and step through lists, unless they are factors."""
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""]):
        small = re.fullmatch(r"[012](\.0*)?[uUlLfF]*", token)
        if NUMBER.fullmatch(token) and (not small or {before, after} & {"*", "/"}):
            return True
    return False


def compared_at(tokens: list[str], index: int) -> list[list[str]]:
    if tokens[index] in COMPARISONS:
        return [side(tokens, index, -1), side(tokens, index, 1)]
    if tokens[index] in COMPARING_FUNCTIONS:
        inside = takewhile(lambda each: each != (")", 0), with_depths(tokens[index:]))
        return [[token for token, _ in inside]]
    return []


def bare_thresholds(sources: list[Source]) -> list[str]:
    return [
        f"{source.place(index)}: {source.lines[line - 1].strip()}"
        for source in sources
        if source.path != THRESHOLDS
        for index, line in enumerate(source.token_lines)
        if any(map(holds_threshold, compared_at(source.tokens, index)))
    ]


def too_many(places: list[str]) -> Iterator[str]:
    if len(places) > MOST_BARE_THRESHOLDS:
        head = f"{len(places)} bare thresholds, where {MOST_BARE_THRESHOLDS} are allowed"
        yield "\n    ".join([f"{head}: name them in {THRESHOLDS}", *places])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).parent.parent)
    parser.add_argument("--count", action="store_true", help="only list the bare thresholds")
    options = parser.parse_args()
    sources = read_tree(options.root)
    if not sources:
        parser.error(f"{options.root} has no C sources in src, report or cupti")
    analysis = [source for source in sources if folder_of(source.path) in ANALYSIS]
    bare = bare_thresholds(analysis)
    if options.count:
        print(*bare, f"{len(bare)} bare thresholds", sep="\n")
        return 0
    faults = [*wrong_includes(sources), *cycles(analysis), *ambiguous_types(sources)]
    faults += too_many(bare)
    for fault in faults:
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
