/* Counts the program's calls, and times the laps between the numbers that the orders give. */
#ifndef GS_TRIAL_PRELOAD_LAPS_H
#define GS_TRIAL_PRELOAD_LAPS_H

#include "trial/orders.h"

/* Around a call that is counted. The first gives its number. */
int64_t gs_laps_count(gs_counted kind);
void gs_laps_counted(gs_counted kind, int64_t number, bool succeeded);

/* The runtime loads a kernel's module just before its first launch, so a lap that begins with that
 * launch takes in the time. */
void gs_laps_add_loading(int64_t ns);

/* Around every call, for the laps of paced loops. */
void gs_laps_enter_call(void);
void gs_laps_leave_call(void);

#endif
