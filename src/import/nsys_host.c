/* CUDA calls with their stacks, NVTX ranges and overheads. */
#include "import/nsys_tables.h"
#include "trace/api.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

/* ENUM_NSYS_EVENT_TYPE. */
enum {
    NVTX_MARK = 34,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
};

#define SEQUENCE ", seq = "

/* A record that ends this long after all the others has a damaged time. */
#define WILD_GAP (86400 * GS_SECOND)
/* With so many whole ranges of its name before it, an open one would count as a loop's iteration.
 */
#define LOOP_REPEATS 4

struct gs_nsys_frame {
    int64_t chain, depth, address;
    const char *function, *module;
};

static int64_t thread_of(gs_row row, int column)
{
    return gs_row_number(row, column) & GS_NSYS_ID_MASK;
}

static int add_frame(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    const char *function = gs_row_number(row, 5) ? "" : gs_nsys_string(nsys, row, 3);
    const char *module = gs_nsys_string(nsys, row, 4);
    struct gs_nsys_frame frame = {gs_row_number(row, 0), gs_row_number(row, 1),
                                  gs_row_number(row, 2), *function ? function : NULL,
                                  *module ? module : NULL};
    GS_PUSH(nsys->frames, frame);
    return 0;
}

static int by_chain(const void *a, const void *b)
{
    const struct gs_nsys_frame *left = a;
    const struct gs_nsys_frame *right = b;
    return left->chain != right->chain ? GS_ORDER(left->chain, right->chain)
                                       : GS_ORDER(left->depth, right->depth);
}

static void emit_chains(gs_nsys *nsys)
{
    GS_SORT(nsys->frames, by_chain);
    int64_t parent = 0;
    for (size_t i = nsys->frames.count; i-- > 0;) {
        const struct gs_nsys_frame *frame = &nsys->frames.at[i];
        gs_frame_facts facts = {
            GS_FRAME_NATIVE, frame->module, frame->function, NULL, frame->address, 0};
        parent = gs_emit_frame(&nsys->emitter, parent, &facts);
        if (i == 0 || frame[-1].chain != frame->chain) {
            gs_map_set(&nsys->chains, (uint64_t)frame->chain, (uint32_t)parent);
            parent = 0;
        }
    }
}

/* PyTorch's emit_nvtx() writes "aten::add, seq = 7, op_id = 12". Returns the length of the name in
 * such a label, and 0 for any other. */
static size_t operator_length(const char *label)
{
    const char *end = strstr(label, SEQUENCE);
    if (!end)
        end = strstr(label, ", op_id = ");
    return end ? (size_t)(end - label) : 0;
}

/* From what follows the name in such a label; -1 where it has none. */
static int64_t sequence_number(const char *rest)
{
    return gs_text_starts_with(rest, SEQUENCE) ? strtoll(rest + strlen(SEQUENCE), NULL, 10) : -1;
}

static uint32_t whole_ranges(const gs_nsys *nsys, const gs_range_row *range)
{
    uint32_t count = gs_map_get(&nsys->whole_ranges, (uint64_t)range->name);
    return count == GS_NONE ? 0 : count;
}

static int add_range(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    int64_t type = gs_row_number(row, 3);
    if (gs_row_has(row, 3) && type != NVTX_MARK && type != NVTX_PUSH_POP && type != NVTX_START_END)
        return 0;
    gs_span span = {gs_row_number(row, 0), gs_row_number(row, gs_row_has(row, 1) ? 1 : 0)};
    bool is_open = !gs_row_has(row, 1) && (type == NVTX_PUSH_POP || type == NVTX_START_END);
    if (is_open)
        span.end = INT64_MAX;
    const char *label = gs_row_has(row, 4) ? gs_row_text(row, 4) : gs_nsys_string(nsys, row, 5);
    char name[256] = "";
    size_t length = operator_length(label);
    if (length && length < sizeof name) {
        gs_numbered_span numbered = {span, thread_of(row, 2), sequence_number(label + length)};
        label = memcpy(name, label, length);
        gs_gradients_add_operator(&nsys->gradients, numbered, name);
        gs_scopes_add_operator(&nsys->scopes, thread_of(row, 2), span, name);
        if (gs_text_starts_with(name, "aten::")) /* the others may be the user's own labels */
            return 0;
    }
    gs_range_row range = {span.start, span.end, thread_of(row, 2), GS_RANGE_NVTX,
                          gs_emit_string(&nsys->emitter, label)};
    if (gs_row_has(row, 1))
        gs_map_set(&nsys->whole_ranges, (uint64_t)range.name, whole_ranges(nsys, &range) + 1);
    if (!is_open)
        return gs_emit(&nsys->emitter, GS_TABLE_RANGES, &range);
    GS_PUSH(nsys->open_ranges, range);
    return 0;
}

static int raise_last_time(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    int64_t end = gs_row_number(row, gs_row_has(row, 1) ? 1 : 0);
    if (end > nsys->last_time && (uint64_t)end - (uint64_t)nsys->last_time < WILD_GAP)
        nsys->last_time = end;
    return 0;
}

/* They last to the end of the process's last record. Of a step that was cut, only the start is
 * kept: as an iteration it would make its loop look faster. */
static int emit_open_ranges(gs_nsys *nsys)
{
    static const gs_nsys_table timed[] = {
        {GS_NSYS_CUPTI("RUNTIME"), "start,end", raise_last_time},
        {GS_NSYS_CUPTI("KERNEL"), "start,end", raise_last_time},
        {GS_NSYS_CUPTI("MEMCPY"), "start,end", raise_last_time},
        {GS_NSYS_CUPTI("MEMSET"), "start,end", raise_last_time},
        {GS_NSYS_CUPTI("GRAPH_TRACE"), "start,end", raise_last_time},
        {"NVTX_EVENTS", "start,end", raise_last_time},
        {0},
    };
    if (!nsys->open_ranges.count)
        return 0;
    nsys->last_time = INT64_MAX;
    GS_EACH(range, nsys->open_ranges)
        nsys->last_time = gs_min(nsys->last_time, range->start_ns);
    if (gs_nsys_scan(nsys, timed) < 0)
        return -1;
    GS_EACH(range, nsys->open_ranges) {
        bool is_step = whole_ranges(nsys, range) >= LOOP_REPEATS;
        range->end_ns = is_step ? range->start_ns : gs_max(range->start_ns, nsys->last_time);
        gs_emit(&nsys->emitter, GS_TABLE_RANGES, range);
    }
    return nsys->emitter.result;
}

static int64_t name_of(gs_nsys *nsys, gs_row row, int column)
{
    uint64_t id = (uint64_t)gs_row_number(row, column);
    uint32_t name = gs_map_get(&nsys->names, id);
    if (name == GS_NONE) {
        const char *plain =
            gs_api_plain_name(gs_arena_copy(&nsys->arena, gs_nsys_string(nsys, row, column)));
        name = (uint32_t)gs_emit_string(&nsys->emitter, plain);
        gs_map_set(&nsys->names, id, name);
    }
    return name;
}

/* In a Python program, operators say more than the interpreter's native frames do. */
static int add_call(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_call_row call = {
        .start_ns = gs_row_number(row, 0),
        .end_ns = gs_row_number(row, 1),
        .thread = thread_of(row, 2),
        .name = name_of(nsys, row, 3),
        .correlation = gs_row_number(row, 4),
        .result = gs_row_number(row, 5),
    };
    if (call.start_ns == 0)
        call.end_ns = 0;
    call.stack = gs_scopes_stack(&nsys->scopes, &nsys->emitter, &call);
    if (!call.stack && gs_row_has(row, 6)) {
        uint32_t chain = gs_map_get(&nsys->chains, (uint64_t)gs_row_number(row, 6));
        call.stack = chain == GS_NONE ? 0 : chain;
    }
    return gs_emit(&nsys->emitter, GS_TABLE_API_CALLS, &call);
}

static int add_overhead(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_delay_row delay = {gs_row_number(row, 0), gs_row_number(row, 1), thread_of(row, 2), 0};
    if (!gs_delay_kind_named(gs_nsys_string(nsys, row, 3), &delay.kind))
        return 0;
    return gs_emit(&nsys->emitter, GS_TABLE_DELAYS, &delay);
}

int gs_nsys_copy_host(gs_nsys *nsys)
{
    static const gs_nsys_table surroundings[] = {
        {"CUDA_CALLCHAINS", "id,stackDepth,originalIP,symbol,module,unresolved", add_frame},
        {"NVTX_EVENTS", "start,end,globalTid,eventType,text,textId", add_range},
        {"PROFILER_OVERHEAD", "start,end,globalTid,nameId", add_overhead},
        {GS_NSYS_CUPTI("OVERHEAD"), "start,end,globalTid,nameId", add_overhead},
        {0},
    };
    static const gs_nsys_table calls[] = {
        {GS_NSYS_CUPTI("RUNTIME"),
         "start,end,globalTid,nameId,correlationId,returnValue,callchainId", add_call},
        {0},
    };
    if (gs_nsys_scan(nsys, surroundings) < 0 || emit_open_ranges(nsys) < 0)
        return -1;
    emit_chains(nsys);
    gs_gradients_emit(&nsys->gradients, &nsys->scopes, &nsys->emitter);
    return gs_nsys_scan(nsys, calls);
}
