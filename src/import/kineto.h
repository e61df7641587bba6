/* PyTorch's profiler (Kineto) traces: Chrome-trace JSON, plain or gzip, of one process. */
#ifndef GS_IMPORT_KINETO_H
#define GS_IMPORT_KINETO_H

#include "trace/rows.h"
#include "util/error.h"

#include <stdbool.h>

/* Whether the start of a JSON file shows it to be such a trace. */
bool gs_kineto_recognises(const char *head);
/* If the sink refuses a row, the error is left alone. */
int gs_kineto_copy(const char *path, gs_sink *sink, gs_error *error);

#endif
