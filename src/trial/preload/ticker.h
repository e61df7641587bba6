/* A thread that sends held work when the program makes no further call. It keeps waking while work
 * comes, since waking it for each batch would cost as much as a launch. */
#ifndef GS_TRIAL_PRELOAD_TICKER_H
#define GS_TRIAL_PRELOAD_TICKER_H

#include <stdbool.h>
#include <stdint.h>

/* Does what is due, and returns the time at which to be called again. */
typedef int64_t gs_tick(int64_t now);

/* For the lock's holder, as it begins to hold work. False if the thread cannot start. */
bool gs_ticker_rouse(gs_tick *tick, int64_t now);

#endif
