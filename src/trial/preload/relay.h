/* Only its own thread can name a per-thread default stream. So another thread sends that stream's
 * work through a stream of ours, which events put in its place in the order. */
#ifndef GS_TRIAL_PRELOAD_RELAY_H
#define GS_TRIAL_PRELOAD_RELAY_H

#include "trial/preload/driver.h"

typedef struct {
    CUstream stream;
    CUevent before, after;
    bool is_ahead; /* it has work that the owner's stream does not wait for yet */
} gs_relay;

/* These need the stream's context to be current. The first two are for its thread. */

/* Before a batch is held. False if it cannot be. */
bool gs_relay_prepare(gs_relay *relay);
/* Before anything else goes into the stream, or asks about it. */
void gs_relay_rejoin(gs_relay *relay);
/* Around the sending of a batch by another thread. */
CUstream gs_relay_begin(gs_relay *relay);
void gs_relay_end(gs_relay *relay);
/* Whether its work has ended, so that it can be closed. */
bool gs_relay_is_idle(const gs_relay *relay);
void gs_relay_close(gs_relay *relay);

#endif
