/* Whether a call comes from a place in the orders. */
#ifndef GS_TRIAL_PRELOAD_PLACES_H
#define GS_TRIAL_PRELOAD_PLACES_H

#include "trial/orders.h"

/* The experiment's place on the calling thread's stack, or NULL; also once it has ended. Call it
 * without the lock: a library's constructor can call CUDA with the loader's held. */
const gs_ordered_place *gs_places_find(gs_experiment_kind kind);
void gs_places_start(void);

#endif
