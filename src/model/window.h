/* The part of a trace that is analysed. */
#ifndef GS_MODEL_WINDOW_H
#define GS_MODEL_WINDOW_H

#include "model/settings.h"
#include "trace/trace.h"

/* What --range found. */
typedef struct {
    int64_t occurrences;
    int64_t between; /* the time from the first to the last that lies in none */
    bool single;     /* the window is one of them, not all */
} gs_range_choice;

typedef struct {
    gs_span span;
    gs_range_choice range;
    uint32_t first_call, end_call; /* the calls that start in it */
    uint32_t first_op, end_op;     /* the operations that start in it */
} gs_window;

/* Fails for a range or a time that the trace does not have. */
int gs_window_select(gs_window *window, const gs_trace *trace, const gs_settings *settings,
                     gs_error *error);

#endif
