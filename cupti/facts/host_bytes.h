/* Digests of the host's side of a copy that has just been issued. */
#ifndef GS_CUPTI_FACTS_HOST_BYTES_H
#define GS_CUPTI_FACTS_HOST_BYTES_H

#include "cupti/facts/reader.h"
#include "trace/rows.h"

typedef struct {
    uintptr_t start;
    size_t pitch, slice_rows; /* from row to row in bytes, and from slice to slice in rows */
} gs_host_bytes;

/* Starts to bring what a probe of these bytes reads into the cache. It cannot fault. */
void gs_host_bytes_prefetch(const void *start, size_t bytes);
/* Fills in the digests of a row that has all else. False if that memory is not the host's own. */
bool gs_host_bytes_digest(gs_fact_state *state, gs_host_bytes host, gs_transfer_row *row);

#endif
