/* A child process that this one stands in for: it gets our signals, and we end as it did. */
#ifndef GS_LAUNCH_CHILD_H
#define GS_LAUNCH_CHILD_H

#include "util/arena.h"

#include <stdbool.h>
#include <sys/types.h>

/* What the commands that start a program exit with before it has started. */
enum {
    GS_EXIT_LAUNCH_FAILED = 125,
    GS_EXIT_CANNOT_RUN = 126,
    GS_EXIT_NOT_FOUND = 127,
};

typedef struct {
    pid_t pid;
    int wait_status;
} gs_child_end;

/* Looks for the program as a shell would. Returns 0, or one of the exit codes above. */
int gs_child_check(const char *program, gs_error *error);
/* The file that it would run, or NULL. */
const char *gs_child_locate(gs_arena *arena, const char *program);
/* Makes this process the program. Returns only if that fails, as gs_child_check does. */
int gs_child_become(char *const *command, gs_error *error);
/* Runs the program to its end and says how that came. Returns as gs_child_check does. From
 * here on, signals do not end this process. */
int gs_child_run(char *const *command, gs_child_end *end, gs_error *error);
/* Does work in a child, so that no crash, signal or lack of memory in it changes how we end. */
void gs_child_call(void (*work)(const void *), const void *argument);
/* Dies of the signal that ended the child, or returns its exit status. */
int gs_child_end_alike(int wait_status);

#endif
