/* How a server's threads hold each other up on the host. */
#ifndef GS_RULES_JITTER_CROWD_H
#define GS_RULES_JITTER_CROWD_H

#include "rules/jitter/spikes.h"

typedef struct {
    const gs_model *model;
    const gs_loop *loop;
    bool slows;            /* its requests take longer where they find others at work */
    double company;        /* how many others a request runs beside, on average */
    gs_indexes collectors; /* the threads that ever collect garbage */
} gs_crowd;

gs_crowd gs_crowd_of(const gs_model *model, const gs_loop *loop, bool slows);
void gs_crowd_free(gs_crowd *crowd);

/* Where other threads account for a spike on the host, gives it that cause. */
void gs_crowd_blame(const gs_crowd *crowd, const gs_profile *profile, gs_spike *spike);

#endif
