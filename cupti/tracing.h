/* Turns CUPTI's callbacks and records on and off, and marks the time in which they were off. */
#ifndef GS_CUPTI_TRACING_H
#define GS_CUPTI_TRACING_H

#include "config/recording.h"
#include "trace/rows.h"

/* Subscribes, and begins to record unless the options say to wait.
 * `recording` must outlive the process. */
int gs_tracing_start(const gs_recording *recording, int64_t start, gs_error *error);
/* Turns on what CUPTI ignores until the driver has started. */
void gs_tracing_note_driver(void);
/* Before the program makes a graph, even during a pause. */
void gs_tracing_note_graph(void);
/* The same, before it makes a conditional node. */
void gs_tracing_note_condition(void);
/* Whether copies between GPUs can have gone unrecorded since. */
bool gs_tracing_lacks_peer_copies(void);
/* Whether CUPTI has agreed to record the migrations of managed memory. */
bool gs_tracing_has_migrations(void);

/* A number for the present period of recording, or 0 while there is none. */
unsigned gs_tracing_period(void);
/* When recording last began or ended. */
int64_t gs_tracing_changed_at(void);
/* Whether `time` lies in the present pause. */
bool gs_tracing_is_off_at(int64_t time);

/* From any thread. If another is in the middle of a switch, that one carries this out too. */
void gs_tracing_want(bool on);
/* Ends recording for good. */
void gs_tracing_stop(gs_hole_reason why);
bool gs_tracing_is_stopped(void);
/* The same where CUPTI has failed or is another client's, and so must not be called again. */
void gs_tracing_abandon(gs_hole_reason why);
bool gs_tracing_is_abandoned(void);
/* Whether that was for another client. */
bool gs_tracing_is_displaced(void);

/* At the end of the process: ignores further calls. True if the trace ends in `hole`. */
bool gs_tracing_end(gs_hole_row *hole);
/* In the child of a fork. */
void gs_tracing_forget(void);

#endif
