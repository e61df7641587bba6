/* Makes a gs_trace of one process's rows, whatever they hold and in whatever order they come.
 * What had to be skipped or mended is said in the trace's note.* entries. */
#ifndef GS_TRACE_BUILDER_H
#define GS_TRACE_BUILDER_H

#include "trace/trace.h"

typedef struct gs_builder gs_builder;

gs_builder *gs_builder_new(void);
/* Refuses a row only past one of the limits of trace/limits.h. */
gs_sink *gs_builder_sink(gs_builder *builder);
/* Frees the builder. Fails only if the sink refused a row. Release the trace with gs_trace_free. */
gs_trace *gs_builder_finish(gs_builder *builder, gs_error *error);
/* gs_builder_finish for a producer that returned `result`. It had cleared error->status, and left
 * it clear unless the failure was its own. */
gs_trace *gs_builder_conclude(gs_builder *builder, int result, gs_error *error);
/* Abandons the rows. Accepts NULL. */
void gs_builder_free(gs_builder *builder);

#endif
