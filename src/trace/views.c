#include "trace/schema.h"

const char *const gs_schema_views[] = {
    "CREATE VIEW calls AS\n"
    "  SELECT c.start_ns, c.end_ns, c.end_ns - c.start_ns AS duration_ns, c.thread,\n"
    "         s.text AS name, c.correlation, c.result, c.stack\n"
    "  FROM api_calls c LEFT JOIN strings s ON s.id = c.name",

    "CREATE VIEW operations AS\n"
    "  SELECT o.start_ns, o.end_ns, o.end_ns - o.start_ns AS duration_ns, o.device, o.context,\n"
    "         o.stream, o.correlation, s.kind, s.name, o.bytes, o.shape\n"
    "  FROM gpu_ops o JOIN shapes s ON s.id = o.shape",

    "CREATE VIEW kernels AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation, s.name,\n"
    "         grid_x, grid_y, grid_z, block_x, block_y, block_z,\n"
    "         registers, static_shared, dynamic_shared, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'kernel'",

    "CREATE VIEW copies AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation,\n"
    "         bytes, direction, source, destination, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'copy'",

    "CREATE VIEW memsets AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation,\n"
    "         bytes, destination, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'memset'",

    "CREATE VIEW graphs AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'graph'",

    "CREATE VIEW nvtx AS\n"
    "  SELECT r.start_ns, r.end_ns, r.end_ns - r.start_ns AS duration_ns, r.thread,\n"
    "         s.text AS name\n"
    "  FROM ranges r LEFT JOIN strings s ON s.id = r.name WHERE r.kind = 'nvtx'",

    "CREATE VIEW stack_lines AS\n"
    "  WITH RECURSIVE walk(stack, level, frame) AS (\n"
    "    SELECT id, 0, id FROM frames\n"
    "    UNION ALL\n"
    "    SELECT stack, level + 1, parent FROM walk JOIN frames ON id = frame\n"
    "    WHERE parent > 0 AND parent < id)\n"
    "  SELECT stack, level, coalesce(s.depth, 0) AS depth, f.kind, s.function, s.file, s.line,\n"
    "         m.path AS module, f.address, s.scope\n"
    "  FROM walk JOIN frames f ON f.id = walk.frame\n"
    "  LEFT JOIN symbols s ON s.frame = f.id LEFT JOIN modules m ON m.id = f.module",

    "CREATE VIEW visible_memory AS\n"
    "  SELECT time_ns AS start_ns, CASE WHEN next_is_free THEN next_ns END AS end_ns,\n"
    "         kind, address, bytes, flags\n"
    "  FROM (SELECT *, lead(time_ns) OVER life AS next_ns, lead(freed) OVER life AS next_is_free\n"
    "        FROM mappings WINDOW life AS (PARTITION BY kind, address ORDER BY time_ns))\n"
    "  WHERE NOT freed",

    "CREATE VIEW node_stacks AS\n"
    "  WITH RECURSIVE origin(node, graph, kind, original, stack) AS (\n"
    "    SELECT id, graph, kind, original, stack FROM graph_nodes\n"
    "    UNION\n"
    "    SELECT node, o.graph, n.kind, n.original, n.stack\n"
    "    FROM origin o JOIN graph_nodes n ON n.id = o.original)\n"
    "  SELECT node, graph, kind, stack FROM origin WHERE NOT original",

    NULL,
};
