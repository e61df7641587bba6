#include "symbols/resolver.h"

#include "trace/database.h"
#include "trace/writer.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    gs_resolver *resolver;
    bool complete, on_this_host, resolved, wanted;
    pid_t pid;
    GS_LIST(gs_module_row) modules;
    gs_map module_of_id;
    GS_LIST(gs_symbol_row) symbols;
    gs_arena arena;
} scan;

static int read_meta(void *context, gs_row row)
{
    scan *state = context;
    const char *key = gs_row_text(row, 0);
    char host[HOST_NAME_MAX + 1];
    if (strcmp(key, "complete") == 0)
        state->complete = gs_row_number(row, 1) == 1;
    else if (strcmp(key, GS_META_RESOLVED) == 0)
        state->resolved = true;
    else if (strcmp(key, "pid") == 0)
        state->pid = (pid_t)gs_row_number(row, 1);
    else if (strcmp(key, "host") == 0 && gethostname(host, sizeof host) == 0)
        state->on_this_host = strcmp(host, gs_row_text(row, 1)) == 0;
    return 0;
}

/* A second writer could make a running recorder give up. */
static bool wants_symbols(const scan *state)
{
    bool running =
        !state->complete && state->on_this_host && state->pid > 0 && kill(state->pid, 0) == 0;
    return !state->resolved && !running;
}

static int read_module(void *context, gs_row row)
{
    scan *state = context;
    gs_map_set(&state->module_of_id, (uint64_t)gs_row_number(row, 0),
               (uint32_t)state->modules.count);
    GS_PUSH(state->modules,
            (gs_module_row){.path = gs_arena_copy(&state->arena, gs_row_text(row, 1)),
                            .build_id = gs_arena_copy(&state->arena, gs_row_text(row, 2))});
    return 0;
}

static int resolve_frame(void *context, gs_row row)
{
    scan *state = context;
    uint32_t module = gs_map_get(&state->module_of_id, (uint64_t)gs_row_number(row, 2));
    if (module == GS_NONE || strcmp(gs_row_text(row, 1), "native") != 0)
        return 0;
    gs_resolution answer = gs_resolver_find(state->resolver, &state->modules.at[module],
                                            (uint64_t)gs_row_number(row, 3));
    for (uint32_t depth = 0; depth < answer.count; depth++) {
        const gs_symbol *symbol = &answer.symbols[depth];
        GS_PUSH(state->symbols, (gs_symbol_row){gs_row_number(row, 0), depth, symbol->function,
                                                symbol->file, symbol->line});
    }
    return 0;
}

/* Reads three small tables, not the trace, which may not fit in memory. */
static int resolve_file(scan *state, const char *path, gs_error *error)
{
    gs_database database;
    if (gs_database_open(&database, path, error) < 0)
        return -1;
    int result = gs_database_scan(&database, (gs_query){"meta", "key,value"}, read_meta, state);
    state->wanted = result == 0 && wants_symbols(state);
    if (state->wanted)
        result = gs_database_scan(&database, (gs_query){"modules", "id,path,build_id"}, read_module,
                                  state);
    if (state->wanted && result == 0)
        result = gs_database_scan(&database, (gs_query){"frames", "id,kind,module,address"},
                                  resolve_frame, state);
    gs_database_close(&database);
    return result;
}

static int write_symbols(const scan *state, const char *path, gs_error *error)
{
    gs_writer *writer = gs_writer_append(path, error);
    if (!writer)
        return -1;
    gs_sink *sink = gs_writer_sink(writer);
    int result = 0;
    for (size_t i = 0; i < state->symbols.count && result == 0; i++)
        result = sink->add(sink, GS_TABLE_SYMBOLS, &state->symbols.at[i]);
    if (result == 0)
        sink->add(sink, GS_TABLE_META, &(gs_meta_row){GS_META_RESOLVED, "1"});
    return gs_writer_close(writer, error);
}

int gs_symbols_store(gs_resolver *resolver, const char *path, gs_error *error)
{
    scan state = {.resolver = resolver};
    int result = resolve_file(&state, path, error);
    if (result == 0 && state.wanted)
        result = write_symbols(&state, path, error);
    free(state.modules.at);
    free(state.symbols.at);
    gs_map_free(&state.module_of_id);
    gs_arena_free(&state.arena);
    return result;
}
