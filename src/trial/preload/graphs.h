/* Sends a batch of work, as a graph once batches like it have come often enough to repay building
 * one. For the lock's holder once held work has gone out, or for held.c. */
#ifndef GS_TRIAL_PRELOAD_GRAPHS_H
#define GS_TRIAL_PRELOAD_GRAPHS_H

#include "trial/preload/work.h"

/* The batch's context must be current. Any failure is kept for the program. */
void gs_graphs_send(const gs_work_batch *batch, CUstream stream);
/* Destroys them all, and says whether there was any. Those that are running go on to their end. */
bool gs_graphs_forget(void);

#endif
