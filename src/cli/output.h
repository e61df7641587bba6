/* Where a command's result goes: a stream that is already open, or the file that -o names. */
#ifndef GS_CLI_OUTPUT_H
#define GS_CLI_OUTPUT_H

#include "cli/command.h"
#include "config/config.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path; /* NULL for a stream that was already open */
    char *temporary;  /* takes the place of `path` once it is whole */
} gs_output;

/* Fails, with GS_BAD_CALL, for a file that cannot be written, that is a trace, or that the command
 * reads: an operand, the configuration or a baseline. It changes nothing, so it can come before
 * long work. NULL passes. */
int gs_output_check(const char *path, const gs_arguments *arguments, const gs_config *config,
                    gs_error *error);
/* A `path` of NULL gives `fallback`, and "-" gives standard output. */
int gs_output_open(gs_output *output, const char *path, FILE *fallback, gs_error *error);
/* Fails if any write did. Then, or without `keep`, an earlier file stays as it was. */
int gs_output_close(gs_output *output, bool keep, gs_error *error);

#endif
