"""The rows of `gapscope top --format json`."""

import json

VIEWS = ["range", "function", "line", "operator", "kernel", "sync", "memory"]


def top(gapscope, view, *arguments):
    return json.loads(gapscope("top", "--by", view, "--format", "json", *arguments).stdout)


def children(row):
    return row["rows"] if "rows" in row else row["children"]


def names(row):
    return [child["name"] for child in children(row)]


def find(row, *path):
    """The only row with that path of names."""
    for name in path:
        found = [child for child in children(row) if child["name"] == name]
        assert len(found) == 1, f"{name!r} is not once among {names(row)}"
        (row,) = found
    return row


def walk(row):
    for child in children(row):
        yield child
        yield from walk(child)
