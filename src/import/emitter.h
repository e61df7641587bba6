/* What importers share: rows on their way to a sink, with repeated things numbered once. */
#ifndef GS_IMPORT_EMITTER_H
#define GS_IMPORT_EMITTER_H

#include "trace/rows.h"
#include "util/numbers.h"

#include <stdbool.h>

#define GS_NOTE_NO_DEVICES "This trace does not describe its GPUs, so occupancy is not judged."

/* Start one zeroed, with its sink. */
typedef struct {
    gs_sink *sink;
    int result; /* -1 once the sink has refused a row; later rows are then dropped */
    gs_map strings, modules, frames, shapes;
} gs_emitter;

/* A frame and its symbol. Text that is not known is NULL. */
typedef struct {
    gs_frame_kind kind;
    const char *module, *function, *file;
    int64_t address, line;
    const char *scope;
} gs_frame_facts;

/* Returns the emitter's result. */
int gs_emit(gs_emitter *emitter, gs_table table, const void *row);
void gs_emit_meta(gs_emitter *emitter, const char *key, const char *value);
void gs_emit_number(gs_emitter *emitter, const char *key, int64_t value);

/* These return an id, and emit the row when it is new. */
int64_t gs_emit_string(gs_emitter *emitter, const char *text);
int64_t gs_emit_frame(gs_emitter *emitter, int64_t parent, const gs_frame_facts *facts);
/* `name_key` stands for the name, so that long names need not be hashed again and again. */
int64_t gs_emit_shape(gs_emitter *emitter, gs_shape_row shape, uint64_t name_key);

/* From a profiler's words for an overhead. False where they do not say whose it is. */
bool gs_delay_kind_named(const char *name, int64_t *kind);

/* Returns the emitter's result. */
int gs_emitter_finish(gs_emitter *emitter);

#endif
