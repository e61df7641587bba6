/* The nodes of graphs, as they are captured, added and copied. */
#ifndef GS_CUPTI_FACTS_NODES_H
#define GS_CUPTI_FACTS_NODES_H

#include "cupti/library.h"
#include "trace/rows.h"

#include <stdbool.h>

/* The kind of node that a function of this name makes, if it makes one. */
gs_node_kind gs_node_kind_of(const char *function);
/* A copy of a node is announced as new first, and then as a copy. */
void gs_nodes_see(const CUpti_GraphData *made, bool is_copy);

#endif
