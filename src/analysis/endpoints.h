/* A server's kinds of request, told apart by the lines that lead to their first launch. Each is
 * slow only beside its own kind. Any other loop has one kind. */
#ifndef GS_ANALYSIS_ENDPOINTS_H
#define GS_ANALYSIS_ENDPOINTS_H

#include "analysis/result.h"
#include "model/model.h"

typedef struct {
    uint32_t launch; /* the first of one of its requests, or GS_NONE */
    size_t typical;
} gs_endpoint;

typedef struct {
    GS_LIST(gs_endpoint) list;
    uint8_t *of_iteration;
} gs_endpoints;

gs_endpoints gs_endpoints_find(const gs_model *model, const gs_loop *loop);
void gs_endpoints_free(gs_endpoints *endpoints);

/* Gives the summary a series for each, with the steady iterations. */
void gs_endpoints_list_requests(gs_loop_summary *summary, const gs_endpoints *endpoints,
                                const gs_model *model, const gs_loop *loop, gs_arena *arena);

#endif
