/* A wait that nothing needs is put off: it is made before the first call that could tell. Further
 * work in the same stream cannot, since the stream keeps it in order. */
#ifndef GS_TRIAL_PRELOAD_WAITS_H
#define GS_TRIAL_PRELOAD_WAITS_H

#include "trial/orders.h"
#include "trial/preload/driver.h"

/* A stream with no handle stands for all of its context's. */

/* For the lock's holder. */

/* After work has been issued or held. With `reaches_host`, the host may see what it does. */
void gs_waits_note_work(const gs_stream_key *stream, bool reaches_host);
/* Before streams may be destroyed. */
void gs_waits_forget_streams(void);
/* Whether a wait is owed for another stream than this. */
bool gs_waits_are_owed_before(const gs_stream_key *stream);
/* Makes such a wait. It gives up the lock meanwhile. */
void gs_waits_pay_before(const gs_stream_key *stream);

/* These take the lock themselves. */

/* Sends held work and makes the wait that is owed, before any call that could observe either. */
void gs_waits_settle(void);
/* Says what is in the way, or that the wait has been put off. The wait of a sync may be a timer's,
 * so it is also made before its thread reads a clock. Where streams are `independent`, no work
 * brings a sync's wait on, and a free waits only for its own thread's work. */
gs_hindrance gs_waits_put_off(const gs_stream_key *stream, bool is_sync, bool independent);
/* Around a real wait. The first settles all that the wait will not, and its result goes to the
 * second. A stream of NULL stands for no stream. */
uint64_t gs_waits_begin(const gs_stream_key *stream);
void gs_waits_end(const gs_stream_key *stream, uint64_t begun);
/* A real wait for the current context. */
CUresult gs_waits_drain(void);

/* Around each call of the program's, during which no clock is its own. */
void gs_waits_enter_call(void);
void gs_waits_leave_call(void);

#endif
