/* Where the collector puts rows. They go on to the writer, or with --ring wait in memory until they
 * are asked for or newer ones push them out. Whatever is dropped here becomes a hole. */
#ifndef GS_CUPTI_STORE_H
#define GS_CUPTI_STORE_H

#include "cupti/output.h"

/* `length` is how much of the past to hold back, or 0. */
void gs_store_start(int64_t length);
void gs_store_add(gs_table table, const void *row);
gs_sink *gs_store_sink(void);
/* Lets out what the ring holds, and all that comes until `until`. */
void gs_store_save(int64_t until);
/* Passes on the rows so far, and has them committed. */
void gs_store_commit(gs_commit_order order);

#endif
