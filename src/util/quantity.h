/* Quantities as people type them. Safe inside a traced program, whatever its locale.
 *
 * Each function returns -1 with GS_BAD_CALL and a message that begins with `what` (such as
 * "--deadline"). Blanks around the number and its unit are ignored; none accepts a negative. */
#ifndef GS_UTIL_QUANTITY_H
#define GS_UTIL_QUANTITY_H

#include "util/error.h"

#include <stdbool.h>
#include <stdint.h>

/* 5ms, 5 ms, 0.005s, 2min. Only 0 needs no unit. */
int gs_time_parse(const char *what, const char *text, int64_t *ns, gs_error *error);
/* 500MB, 2 GiB, 64M (binary, as for dd). Only 0 needs no unit. */
int gs_size_parse(const char *what, const char *text, int64_t *bytes, gs_error *error);
/* 25% or 0.25. A bare number above 1 is refused, as it probably lacks its per cent sign. */
int gs_share_parse(const char *what, const char *text, double *share, gs_error *error);
int gs_number_parse(const char *what, const char *text, double *number, gs_error *error);
int gs_count_parse(const char *what, const char *text, int64_t *count, gs_error *error);
/* true, yes, on, 1 and their opposites, in any case. */
int gs_switch_parse(const char *what, const char *text, bool *on, gs_error *error);

#endif
