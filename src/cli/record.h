/* Recording a program, for `record` and `run`. */
#ifndef GS_CLI_RECORD_H
#define GS_CLI_RECORD_H

#include "cli/command.h"
#include "launch/child.h"
#include "launch/folder.h"

extern const gs_option gs_record_options[];

/* Called after the program's end, once for a whole job, if `folder` holds a trace. It runs in a
 * child process, and can only warn. */
typedef void gs_record_sequel(const char *folder, const void *context);

/* The sequel that prints the command which reports the folder. */
gs_record_sequel gs_record_name_next_step;

/* Records the operands, and ends as they did. Returns -1 for a failure before their start. A sequel
 * that `needs_silence` has standard error to itself, and must tell of a death by a signal. */
int gs_record(const gs_arguments *arguments, gs_record_sequel *sequel, const void *context,
              bool needs_silence, gs_error *error);

/* For a command that runs the program itself. The first puts the recorder in this process's
 * environment, with `folder` as its output unless that is NULL; the second follows the run. */
int gs_record_export(const gs_arguments *arguments, const char *folder, gs_error *error);
void gs_record_complete(const gs_folder *folder, const gs_child_end *end);
/* Tells that a run left no trace. */
void gs_record_say_nothing(const char *program);

#endif
