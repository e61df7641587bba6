/* From a trace's raw addresses to functions, files and lines. Only local files are read. */
#ifndef GS_SYMBOLS_SYMBOLS_H
#define GS_SYMBOLS_SYMBOLS_H

#include "trace/trace.h"

/* Keeps modules open and remembers answers, for the next trace. Threads may share one. */
typedef struct gs_resolver gs_resolver;

gs_resolver *gs_resolver_new(void);
void gs_resolver_free(gs_resolver *resolver);

/* Gives symbols to the native frames that have none, from files whose build id is the recorded
 * one, and adds a note where a file is gone or has changed. The text goes to the trace's arena. */
void gs_symbols_resolve(gs_resolver *resolver, gs_trace *trace);

/* Adds the symbols to a trace file that was recorded here just now, so a module with no build id is
 * trusted. A file that has them, or that is still being written, is left as it is. */
int gs_symbols_store(gs_resolver *resolver, const char *path, gs_error *error);

#endif
