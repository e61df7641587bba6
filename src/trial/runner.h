/* Runs one command again and again: out of sight, with the same input, and within a time limit. */
#ifndef GS_TRIAL_RUNNER_H
#define GS_TRIAL_RUNNER_H

#include "launch/child.h"
#include "trial/input.h"
#include "util/arena.h"
#include "util/numbers.h"

/* What `try` exits with when the unchanged program had to be stopped, as timeout(1) does. */
#define GS_EXIT_TIMED_OUT 124

typedef struct {
    char *const *command;
    const char *folder;
    int64_t timeout;       /* 0 to go by the unchanged runs so far */
    int64_t longest;       /* of those */
    int64_t runs, planned; /* `planned` is 0 until it is known */
    gs_input_relay input;
} gs_runner;

/* Sets up the environment, in the child. */
typedef int gs_run_setup(const void *context, gs_error *error);

typedef struct {
    const char *label; /* for the progress */
    bool unchanged;
    gs_run_setup *setup;
    const void *context;
} gs_run_request;

typedef struct {
    gs_child_end end;
    int64_t wall;
    int64_t limit; /* at which it was stopped, or 0 */
} gs_run;

/* Close it even after a failure. */
int gs_runner_open(gs_runner *runner, char *const *command, const char *folder, int64_t timeout,
                   gs_error *error);
void gs_runner_close(gs_runner *runner);

/* Whether the set-up works, with no program run. */
int gs_runner_rehearse(gs_run_setup *setup, const void *context, gs_error *error);
/* Returns 0 if the program was started, however it ended. Else it returns what to exit with, and
 * fills `error`. None of the run's processes is left. */
int gs_runner_run(gs_runner *runner, const gs_run_request *request, gs_run *run, gs_error *error);

static inline bool gs_run_failed(const gs_run *run)
{
    return run->limit || run->end.wait_status != 0;
}

/* `exited with status 3`, `died of SIGSEGV`, `was stopped after 5 s`. */
const char *gs_run_end_text(const gs_run *run, gs_arena *arena);
/* The last line that the latest run wrote to standard error, or NULL. */
const char *gs_runner_last_words(const gs_runner *runner, gs_arena *arena);
/* Shows the end of that output, if there is any. */
void gs_runner_show_errors(const gs_runner *runner);
/* Tells of an unchanged run that failed, and ends as it did. */
int gs_runner_give_up(const gs_runner *runner, const gs_run *run, const char *occasion);

#endif
