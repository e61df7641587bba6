/* Gives each run the same standard input. A file is rewound. A pipe or a terminal is passed on, no
 * faster than the program takes it, and later runs get a copy. */
#ifndef GS_TRIAL_INPUT_H
#define GS_TRIAL_INPUT_H

#include "util/error.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    int copy;         /* of all that has come so far; -1 where the program reads ours itself */
    off_t start;      /* of a file */
    off_t kept, sent; /* bytes in the copy, and how many this run has been given */
    bool ended;
    int pipe[2]; /* to this run, or -1 */
} gs_input_relay;

/* `folder` takes the copy. */
int gs_relay_open(gs_input_relay *relay, const char *folder, gs_error *error);
/* Returns the descriptor that is the next run's standard input. */
int gs_relay_begin(gs_input_relay *relay, gs_error *error);
/* What to wait for before the next step; its `fd` is -1 for nothing. */
struct pollfd gs_relay_wish(gs_input_relay *relay);
int gs_relay_step(gs_input_relay *relay, gs_error *error);
void gs_relay_end(gs_input_relay *relay);
void gs_relay_close(gs_input_relay *relay);

#endif
