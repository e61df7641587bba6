#include "symbols/resolver.h"

#include "trace/writer.h"

#include <sqlite3.h>
#include <stdlib.h>

typedef GS_LIST(gs_symbol_row) symbol_rows;

static const char native_frames[] =
    "SELECT f.id, f.address, coalesce(m.path, ''), coalesce(m.build_id, '')"
    " FROM frames f JOIN modules m ON m.id = f.module"
    " WHERE f.kind = 'native' AND f.id NOT IN (SELECT frame FROM symbols)";

static void add_frame(gs_resolver *resolver, sqlite3_stmt *frame, symbol_rows *rows)
{
    gs_module_row module = {.path = (const char *)sqlite3_column_text(frame, 2),
                            .build_id = (const char *)sqlite3_column_text(frame, 3)};
    gs_resolution answer =
        gs_resolver_find(resolver, &module, (uint64_t)sqlite3_column_int64(frame, 1));
    for (uint32_t depth = 0; depth < answer.count; depth++) {
        const gs_symbol *symbol = &answer.symbols[depth];
        GS_PUSH(*rows, (gs_symbol_row){sqlite3_column_int64(frame, 0), depth, symbol->function,
                                       symbol->file, symbol->line});
    }
}

/* Reads two small tables, not the trace, which may not fit in memory. */
static int resolve_frames(gs_resolver *resolver, const char *path, symbol_rows *rows,
                          gs_error *error)
{
    sqlite3 *database;
    sqlite3_stmt *frames = NULL;
    int status = sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(database, native_frames, -1, &frames, NULL);
    if (status == SQLITE_OK)
        while ((status = sqlite3_step(frames)) == SQLITE_ROW)
            add_frame(resolver, frames, rows);
    if (status != SQLITE_DONE)
        gs_fail(error, GS_BAD_TRACE, "cannot read the call stacks in %s: %s.", path,
                sqlite3_errstr(status));
    sqlite3_finalize(frames);
    sqlite3_close(database);
    return status == SQLITE_DONE ? 0 : -1;
}

static int write_rows(const char *path, const symbol_rows *rows, gs_error *error)
{
    gs_writer *writer = gs_writer_append(path, error);
    if (!writer)
        return -1;
    gs_sink *sink = gs_writer_sink(writer);
    size_t written = 0;
    while (written < rows->count && sink->add(sink, GS_TABLE_SYMBOLS, &rows->at[written]) == 0)
        written++;
    if (written == rows->count)
        sink->add(sink, GS_TABLE_META, &(gs_meta_row){GS_META_RESOLVED, "1"});
    return gs_writer_close(writer, error);
}

int gs_symbols_store(gs_resolver *resolver, const char *path, gs_error *error)
{
    symbol_rows rows = {0};
    int result = resolve_frames(resolver, path, &rows, error);
    if (result == 0)
        result = write_rows(path, &rows, error);
    free(rows.at);
    return result;
}
