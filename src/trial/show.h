/* The results of `try`, for people and for scripts. */
#ifndef GS_TRIAL_SHOW_H
#define GS_TRIAL_SHOW_H

#include "trial/trials.h"

/* How `try` was called, for the commands that the text suggests. */
typedef struct {
    char *const *command;
    const char *plan, *unproven_plan; /* that were written, or NULL */
    bool analysed;                    /* there was a trace with CUDA calls */
} gs_show_request;

void gs_show_text(FILE *stream, const gs_trials *trials, const gs_show_request *request);
void gs_show_json(FILE *stream, const gs_trials *trials);

#endif
