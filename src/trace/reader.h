/* Reads gapscope's own files: closed, still being written, or left behind by a killed process. */
#ifndef GS_TRACE_READER_H
#define GS_TRACE_READER_H

#include "trace/database.h"
#include "trace/trace.h"

bool gs_reader_recognises(gs_database *database);
/* Passes every row to the sink. If the sink refuses one, the database's error is left alone. */
int gs_reader_copy(gs_database *database, gs_sink *sink);
/* The file as a trace, for gs_trace_free. */
gs_trace *gs_trace_read(const char *path, gs_error *error);

#endif
