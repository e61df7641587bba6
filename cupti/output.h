/* The writer thread, which alone touches the disk. However long that takes, nobody waits for it,
 * except at the end of the process and then not for ever. */
#ifndef GS_CUPTI_OUTPUT_H
#define GS_CUPTI_OUTPUT_H

#include "config/recording.h"
#include "cupti/page.h"
#include "util/death.h"

typedef struct {
    uint64_t ticket;    /* never less than the one before */
    int64_t settled_at; /* all GPU work issued before this has been submitted */
    bool is_last;       /* closes the file */
} gs_commit_order;

/* `folder` is where a relative output folder lies. */
int gs_output_start(const gs_recording *options, const char *folder, gs_error *error);
const char *gs_output_path(void);

/* Takes the page over. */
void gs_output_submit(gs_page *page);
/* The bytes that wait to be written. */
size_t gs_output_backlog(void);
/* Has all that was submitted committed. */
void gs_output_commit(gs_commit_order given);
/* Waits for the commit with that ticket. False once the writer has made no progress for `patience`.
 * Safe in a signal handler. */
bool gs_output_await(uint64_t ticket, int64_t patience);

/* These three are safe in a signal handler too. */

/* Every wait, begun or not, gives up at that time, whatever progress the writer makes. */
void gs_output_stop_waiting_at(int64_t time);
/* Has it committed ahead of all that waits, with no help from the collector. Keeps the pointer. */
void gs_output_add_death(const gs_death *given);
bool gs_output_has_death(void);

/* Why nothing more can be written, or NULL. */
const char *gs_output_failure(void);
bool gs_output_is_full(void);

#endif
