/* The recorder's words on the program's standard error. */
#ifndef GS_CUPTI_WARNING_H
#define GS_CUPTI_WARNING_H

#include "util/error.h"

/* Notes which file standard error is. Nothing is printed once it has become another. */
void gs_warnings_start(void);
/* Prints each distinct warning once, and at most four with one format. Safe in a signal handler, so
 * it knows only %s, %d, %u and %x, the last three with l, ll or z too. */
void gs_warn(const char *format, ...) GS_PRINTF(1, 2);

#endif
