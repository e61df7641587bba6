/* Making a report, for `report` and for `run`. */
#ifndef GS_CLI_REPORT_H
#define GS_CLI_REPORT_H

#include "cli/selection.h"

#include <stdio.h>

typedef enum {
    GS_FORMAT_TEXT,
    GS_FORMAT_JSON,
    GS_FORMAT_HTML,
    GS_FORMAT_PERFETTO,
} gs_format;

typedef struct {
    gs_config config;
    gs_format format;
    const char *file; /* or NULL */
    bool all, source;
} gs_report_request;

/* --format, --all, --iteration and --no-source. They go with gs_selection_options. */
extern const gs_option gs_report_options[];

/* From --format, else from the ending of `file`, else text. Formats past `last` are refused. */
int gs_format_choose(gs_format *format, const gs_arguments *arguments, const char *file,
                     gs_format last, gs_error *error);

/* Checks all that needs no trace, and that `file` (or NULL) can be written. Release the request
 * with gs_config_free(&request->config), even after a failure. */
int gs_report_prepare(gs_report_request *request, const gs_arguments *arguments, const char *file,
                      gs_error *error);
/* Analyses the traces and writes to the request's file, else to `stream`. */
int gs_report_make(const gs_report_request *request, const char *const *paths, size_t count,
                   FILE *stream, gs_error *error);

#endif
