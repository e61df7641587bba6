/* A batch's shape finds a graph, and the nodes that differ are patched. Where the same contents
 * keep coming back, as with the layers of a network, they get a graph of their own. */
#include "trial/preload/graphs.h"

#include "trial/preload/process.h"
#include "util/map.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_GRAPHS = 256,
    MOST_NODES = 8192,
    MOST_REMEMBERED = 1 << 14
};

/* In hundredths of the host's time for a plain launch. */
enum {
    NODE_SAVING = 75,
    LAUNCH_COST = 120,
    PATCH_COST = 25,
    NODE_BUILD_COST = 180,
    BUILD_COST = 1000,
    /* All building is paid from a budget, which graphs fill with what they save and plain calls
     * with 1%. So a program whose calls never settle loses little. */
    FULL_BUDGET = 400000
};

#define REFUSED (GS_NONE - 1)

typedef struct {
    uint64_t key; /* a shape, or a hash of contents */
    uint64_t last_used;
    CUgraph graph; /* NULL in a free slot */
    CUgraphExec executable;
    CUgraphNode *nodes;
    gs_work_batch work; /* as the nodes are now */
} cached_graph;

static cached_graph graphs[MOST_GRAPHS];
static size_t node_count;
static uint64_t uses;
static gs_map slots; /* by key; one may have been given to another graph since */
static gs_map lost_by_shape, lost_by_contents; /* what a graph would have saved so far */
static int64_t budget = FULL_BUDGET;

static void destroy(cached_graph *cached)
{
    if (!cached->graph)
        return;
    if (cached->executable)
        gs_real.cuGraphExecDestroy(cached->executable);
    gs_real.cuGraphDestroy(cached->graph);
    free(cached->nodes);
    free(cached->work.bytes);
    node_count -= cached->work.count;
    *cached = (cached_graph){0};
}

bool gs_graphs_forget(void)
{
    bool any = node_count > 0;
    for (size_t i = 0; i < MOST_GRAPHS; i++)
        destroy(&graphs[i]);
    gs_map_free(&slots);
    gs_map_free(&lost_by_shape);
    gs_map_free(&lost_by_contents);
    return any;
}

static cached_graph *find(uint64_t key, const gs_work_batch *batch)
{
    uint32_t slot = gs_map_get(&slots, key);
    if (slot == GS_NONE || graphs[slot].key != key || graphs[slot].work.size != batch->size)
        return NULL;
    graphs[slot].last_used = ++uses;
    return &graphs[slot];
}

static cached_graph *make_room(uint32_t nodes)
{
    if (slots.count > MOST_REMEMBERED)
        gs_graphs_forget();
    for (;;) {
        cached_graph *free_slot = NULL, *oldest = NULL;
        for (cached_graph *each = graphs; each < graphs + MOST_GRAPHS; each++) {
            if (!each->graph)
                free_slot = each;
            else if (!oldest || each->last_used < oldest->last_used)
                oldest = each;
        }
        if (!oldest || (free_slot && node_count + nodes <= MOST_NODES))
            return free_slot;
        destroy(oldest);
    }
}

static CUresult fill(cached_graph *cached, const gs_work_batch *batch)
{
    cached->work = *batch;
    node_count += batch->count;
    cached->work.bytes = malloc(batch->size);
    cached->nodes = calloc(batch->count, sizeof *cached->nodes);
    if (!cached->work.bytes || !cached->nodes ||
        gs_map_put(&slots, cached->key, (uint32_t)(cached - graphs)) < 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(cached->work.bytes, batch->bytes, batch->size);
    CUgraphNode node = NULL, *next = cached->nodes;
    GS_EACH_WORK(work, batch) {
        CUresult result = gs_work_add_node(work, cached->graph, batch->context, &node);
        if (result != CUDA_SUCCESS)
            return result;
        *next++ = node;
    }
    CUgraphExec executable;
    CUresult result = gs_real.cuGraphInstantiateWithFlags(&executable, cached->graph, 0);
    cached->executable = result == CUDA_SUCCESS ? executable : NULL;
    return result;
}

static int64_t build_cost(const gs_work_batch *batch)
{
    return BUILD_COST + NODE_BUILD_COST * (int64_t)batch->count;
}

static CUresult build(cached_graph **built, uint64_t key, const gs_work_batch *batch)
{
    cached_graph *cached = make_room(batch->count);
    CUgraph graph;
    budget -= build_cost(batch);
    CUresult result = gs_real.cuGraphCreate(&graph, 0);
    if (result != CUDA_SUCCESS)
        return result;
    *cached = (cached_graph){.key = key, .last_used = ++uses, .graph = graph};
    *built = cached;
    gs_process_count(&gs_process.tally->graphs_built, 1);
    return fill(cached, batch);
}

/* Adds `loss` to what the lack of a graph has cost. One is due when that comes to half of what it
 * would cost, since the plan says that the loop goes on. */
static bool is_due(gs_map *losses, uint64_t key, int64_t loss, const gs_work_batch *batch)
{
    if (losses->count > MOST_REMEMBERED)
        gs_map_free(losses);
    uint32_t lost = gs_map_get(losses, key);
    if (lost == REFUSED || loss <= 0)
        return false;
    int64_t total = (lost == GS_NONE ? 0 : lost) + loss;
    bool due = lost != GS_NONE && 2 * total >= build_cost(batch) && budget >= build_cost(batch);
    gs_map_put(losses, key, due ? 0 : (uint32_t)gs_min(total, build_cost(batch)));
    return due;
}

/* The same work in the graph's copy. */
static gs_work *counterpart(const cached_graph *cached, const gs_work_batch *batch, gs_work *work)
{
    return (gs_work *)(cached->work.bytes + ((char *)work - batch->bytes));
}

static int64_t count_changes(const cached_graph *cached, const gs_work_batch *batch)
{
    int64_t changes = 0;
    GS_EACH_WORK(work, batch) {
        changes += memcmp(counterpart(cached, batch, work), work, work->size) != 0;
    }
    return changes;
}

static CUresult patch(cached_graph *cached, const gs_work_batch *batch)
{
    const CUgraphNode *node = cached->nodes;
    int64_t patched = 0;
    GS_EACH_WORK(work, batch) {
        gs_work *now = counterpart(cached, batch, work);
        if (memcmp(now, work, work->size) != 0) {
            CUresult result = gs_work_patch_node(work, cached->executable, batch->context, *node);
            if (result != CUDA_SUCCESS)
                return result;
            memcpy(now, work, work->size);
            patched++;
        }
        node++;
    }
    gs_process_count(&gs_process.tally->nodes_patched, patched);
    return CUDA_SUCCESS;
}

static int64_t saving(const gs_work_batch *batch)
{
    return NODE_SAVING * (int64_t)batch->count - LAUNCH_COST;
}

/* `*chosen` becomes a graph that does the batch's work, unless that fails; or stays NULL. */
static CUresult prepare(cached_graph **chosen, const gs_work_batch *batch)
{
    cached_graph *shared = find(batch->shape, batch);
    if (!shared)
        return is_due(&lost_by_shape, batch->shape, saving(batch), batch)
                   ? build(chosen, batch->shape, batch)
                   : CUDA_SUCCESS;
    if (memcmp(shared->work.bytes, batch->bytes, batch->size) == 0) {
        *chosen = shared;
        return CUDA_SUCCESS;
    }
    uint64_t contents = XXH3_64bits_withSeed(batch->bytes, batch->size, batch->shape);
    cached_graph *own = find(contents, batch);
    if (!own &&
        is_due(&lost_by_contents, contents, PATCH_COST * count_changes(shared, batch), batch))
        return build(chosen, contents, batch);
    *chosen = own ? own : shared;
    return patch(*chosen, batch);
}

static void refuse(const gs_work_batch *batch, CUresult result)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        gs_graphs_forget();
        gs_process_give_up(GS_EXPERIMENT_GRAPH, GS_HINDERED_BY_MEMORY);
        return;
    }
    cached_graph *shared = find(batch->shape, batch);
    if (shared)
        destroy(shared);
    gs_map_put(&lost_by_shape, batch->shape, REFUSED);
}

/* False if a call fails. */
static bool send_plainly(const gs_work_batch *batch, CUstream stream)
{
    bool sent = true;
    GS_EACH_WORK(work, batch) {
        CUresult result = gs_work_send(work, stream);
        gs_process_keep_error(result);
        sent &= result == CUDA_SUCCESS;
    }
    return sent;
}

void gs_graphs_send(const gs_work_batch *batch, CUstream stream)
{
    cached_graph *chosen = NULL;
    CUresult result = gs_process.runs[GS_EXPERIMENT_GRAPH] ? prepare(&chosen, batch) : CUDA_SUCCESS;
    if (chosen && result == CUDA_SUCCESS)
        result = gs_real.cuGraphLaunch(chosen->executable, stream);
    if (chosen && result == CUDA_SUCCESS) {
        budget = gs_min(budget + saving(batch), FULL_BUDGET);
        gs_process_count(&gs_process.tally->graphs_launched, 1);
        gs_process_count_changed(GS_EXPERIMENT_GRAPH, batch->count);
        return;
    }
    if (chosen)
        destroy(chosen);
    if (result != CUDA_SUCCESS)
        refuse(batch, result);
    /* Where the plain calls fail too, the fault is the program's own. */
    if (send_plainly(batch, stream) && result != CUDA_SUCCESS)
        gs_process_warn(GS_EXPERIMENT_GRAPH, GS_HINDERED_BY_DRIVER);
    budget = gs_min(budget + batch->count, FULL_BUDGET);
    gs_process_count_left(GS_EXPERIMENT_GRAPH,
                          gs_map_get(&lost_by_shape, batch->shape) == REFUSED
                              ? GS_HINDERED_BY_DRIVER
                          : saving(batch) <= 0 ? GS_HINDERED_BY_SHORT_RUNS
                                               : GS_HINDERED_BY_VARIETY,
                          batch->count);
}
