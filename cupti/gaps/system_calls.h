/* The names of the system calls in which a thread can wait. */
#ifndef GS_CUPTI_GAPS_SYSTEM_CALLS_H
#define GS_CUPTI_GAPS_SYSTEM_CALLS_H

/* NULL for any other. */
const char *gs_system_call_name(int number);

#endif
