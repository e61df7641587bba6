/* Work that the program has issued and the driver has not yet seen, in a queue for each stream. All
 * of it is for the lock's holder. */
#ifndef GS_TRIAL_PRELOAD_HELD_H
#define GS_TRIAL_PRELOAD_HELD_H

#include "trial/preload/work.h"

/* Whether the stream has been used at a place of the plan. */
bool gs_held_knows(const gs_stream_key *stream);
/* False if the work has to go out as it is. With no `place`, a launch can only join a run. */
bool gs_held_take(const gs_stream_key *stream, const gs_work *work, const gs_ordered_place *place);
/* Before any call that could observe them. With `drains`, that call waits for the GPU. */
void gs_held_send_all(bool drains);
/* Sends them, and lets go of all that belongs to a context. */
void gs_held_close(void);

#endif
