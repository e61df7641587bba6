/* Writes rows to a trace file. One thread uses a writer. It never ends the process, so the recorder
 * can use it. What has been committed survives SIGKILL and can be read while writing goes on. */
#ifndef GS_TRACE_WRITER_H
#define GS_TRACE_WRITER_H

#include "trace/rows.h"
#include "util/error.h"

typedef struct gs_writer gs_writer;

/* Fails with GS_BAD_CALL if `path` exists or cannot be made. */
gs_writer *gs_writer_create(const char *path, gs_error *error);
/* Opens a trace, to add rows to tables that its format version has whole. Fails with GS_BAD_TRACE.
 */
gs_writer *gs_writer_append(const char *path, gs_error *error);
/* A row with the key of an earlier one replaces it. NULL text is stored as empty. After a failed
 * `add`, commit and close give the reason. */
gs_sink *gs_writer_sink(gs_writer *writer);
int gs_writer_commit(gs_writer *writer, gs_error *error);
/* The bytes that the file will have when it is closed. */
int64_t gs_writer_size(gs_writer *writer);
/* Commits, leaves one plain file, and frees the writer even on failure. */
int gs_writer_close(gs_writer *writer, gs_error *error);

#endif
