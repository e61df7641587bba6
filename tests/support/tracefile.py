"""A gapscope trace file, written row by row. gapscope-trace(5) describes the tables."""

import sqlite3
from collections import defaultdict

APPLICATION_ID = 0x47415053

TABLES = {
    "meta": "key value",
    "strings": "id text",
    "devices": "id uuid name compute_major compute_minor sm_count warps_per_sm blocks_per_sm "
    "registers_per_sm registers_per_block shared_per_sm shared_per_block copy_engines memory_bytes",
    "streams": "context stream device kind priority",
    "threads": "id name",
    "modules": "id path build_id",
    "frames": "id parent kind module address",
    "symbols": "frame depth function file line",
    "shapes": "id kind name grid_x grid_y grid_z block_x block_y block_z cluster_blocks registers "
    "static_shared dynamic_shared carveout direction source destination graph",
    "api_calls": "start_ns end_ns thread name correlation result stack",
    "gpu_ops": "start_ns end_ns device context stream correlation shape bytes channel",
    "links": "correlation kind context stream event",
    "allocations": "correlation freed memory address bytes",
    "submissions": "correlation queued_ns submitted_ns",
    "ranges": "start_ns end_ns thread kind name",
    "delays": "start_ns end_ns thread kind",
    "holes": "start_ns end_ns reason lost",
    "migrations": "start_ns end_ns device kind bytes prefetch",
    "thread_states": "time_ns thread cpu_ns system_ns run_queue_ns voluntary_switches "
    "involuntary_switches minor_faults major_faults",
    "throttles": "time_ns periods throttled_ns",
    "gpu_clocks": "time_ns device sm_mhz memory_mhz reasons",
    "host_samples": "time_ns thread stack",
}
SINCE_2 = {
    "shapes": "local_bytes",
    "gpu_ops": "node",
    "links": "flags",
    "allocations": "pool",
    "contexts": "id device parent sm_count mps",
    "settings": "time_ns name object value",
    "mappings": "time_ns kind freed address bytes flags",
    "arguments": "correlation count digest changed",
    "transfers": "correlation source destination width height depth source_pitch "
    "destination_pitch probe digest",
    "graph_nodes": "id graph kind original stack",
    "collections": "start_ns end_ns thread generation collected",
    "gap_samples": "time_ns thread state system_call stack",
}
SINCE_3 = {"symbols": "scope", "backward_spans": "start_ns end_ns thread kind stack"}
VERSIONS = [TABLES, SINCE_2, SINCE_3]
DEFAULTS = {
    "carveout": -1,
    "direction": "none",
    **dict.fromkeys(["source", "destination", "memory"], "unknown"),
    **dict.fromkeys(["uuid", "name", "build_id", "function", "file", "scope"], ""),
}


def columns_of(version):
    tables = defaultdict(list)
    for added in VERSIONS[:version]:
        for table, columns in added.items():
            tables[table] += columns.split()
    return dict(tables)


COLUMNS = columns_of(len(VERSIONS))


class TraceFile:
    """`rows[table]` is a list of dicts and `meta` a dict; both may be edited before write()."""

    def __init__(self):
        self.version = 1
        self.meta = {}
        self.rows = defaultdict(list)
        self._ids = defaultdict(dict)

    def add(self, table, **columns):
        """Adds a row and returns it. Columns left out are 0, empty or unknown."""
        assert set(columns) <= set(COLUMNS[table]), columns
        self.rows[table].append(columns)
        return columns

    def intern(self, table, **columns):
        """The id of the row with these columns, which is added if it is new."""
        ids = self._ids[table]
        key = tuple(columns.items())
        if key not in ids:
            ids[key] = len(ids) + 1
            self.add(table, id=ids[key], **columns)
        return ids[key]

    def string(self, text):
        return self.intern("strings", text=text)

    def write(self, path, shuffle=None):
        """`shuffle` is a random.Random that reorders each table's rows."""
        rows = {**self.rows, "meta": [{"key": k, "value": str(v)} for k, v in self.meta.items()]}
        database = sqlite3.connect(path)
        database.executescript(
            f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {self.version};"
            "PRAGMA synchronous = OFF; BEGIN"
        )
        for table, columns in columns_of(self.version).items():
            values = [
                [row.get(column, DEFAULTS.get(column, 0)) for column in columns]
                for row in rows.get(table, [])
            ]
            if shuffle:
                shuffle.shuffle(values)
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            marks = ", ".join("?" * len(columns))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
        database.commit()
        database.close()
        return path
