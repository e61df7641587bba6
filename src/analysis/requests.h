/* A server's figures. They come from its loop's series, so those of one process and those of a pool
 * of processes are worked out alike. */
#ifndef GS_ANALYSIS_REQUESTS_H
#define GS_ANALYSIS_REQUESTS_H

#include "analysis/result.h"

typedef struct {
    int64_t start, latency;
    const gs_series *series;
} gs_request;

typedef GS_LIST(gs_request) gs_requests;

/* By start. The caller frees `at`. */
gs_requests gs_requests_of(const gs_loop_summary *loop);

/* Fills the loop's `endpoints` and `crowding`. */
void gs_requests_summarize(gs_loop_summary *loop);

/* The facts of verdict.server, without the idle share. */
void gs_requests_add_facts(gs_facts *facts, gs_arena *arena, const gs_loop_summary *loop);

#endif
