#include "rules/straggler/collectives.h"

#include "model/place.h"
#include "trace/collective.h"

#include <stdlib.h>
#include <string.h>

/* What tells the collectives of one stream from those of another. */
typedef struct {
    const char *group; /* the only one that it names; NULL for none, and "" for several */
    uint32_t order;    /* among the device's streams with collectives of no known group */
    bool has_unnamed;
} stream_use;

uint64_t *gs_collective_names(const gs_trace *trace)
{
    uint64_t *names = NULL;
    for (size_t i = 0; i < trace->shapes.count; i++) {
        if (!gs_shape_is_collective(&trace->shapes.at[i]))
            continue;
        if (!names)
            names = gs_alloc(trace->shapes.count, sizeof *names);
        names[i] = gs_hash_text(0, trace->shapes.at[i].name);
    }
    return names;
}

static void note_use(stream_use *use, const char *group)
{
    if (*group)
        use->group = !use->group || strcmp(use->group, group) == 0 ? group : "";
    else
        use->has_unnamed = true;
}

static bool has_one_group(const stream_use *use)
{
    return use->group && *use->group;
}

/* The stream of a graph's node is the driver's choice, and says nothing. */
static stream_use *survey_streams(const gs_model *model, uint32_t device, const uint64_t *names)
{
    const gs_trace *trace = model->trace;
    stream_use *uses = gs_alloc(trace->streams.count, sizeof *uses);
    for (const gs_op *op = trace->ops.at + model->window.first_op;
         op < trace->ops.at + model->window.end_op; op++)
        if (names[op->shape] && gs_op_device(trace, op) == device && !gs_op_shape(trace, op)->graph)
            note_use(&uses[op->stream], trace->groups.at[op->shape]);
    for (uint32_t i = 0, order = 0; i < trace->streams.count; i++)
        if (uses[i].has_unnamed && !has_one_group(&uses[i]))
            uses[i].order = order++;
    return uses;
}

/* PyTorch names no group for a kernel whose operator it missed. Where none is known, the stream
 * stands for it: frameworks give each group its own, and all ranks make them in one order. */
static uint64_t key_of(const gs_trace *trace, const gs_op *op, uint64_t name, const stream_use *use)
{
    const char *group = trace->groups.at[op->shape];
    if (*group)
        return gs_hash_text(name, group);
    if (gs_op_shape(trace, op)->graph)
        return name;
    return has_one_group(use) ? gs_hash_text(name, use->group) : gs_hash_mix(name, use->order);
}

void gs_collectives_add(gs_participant *participant, const gs_model *model, uint32_t device,
                        const uint64_t *names, gs_arena *arena)
{
    const gs_trace *trace = model->trace;
    stream_use *uses = survey_streams(model, device, names);
    gs_map numbers = {0};
    int64_t worked_until = 0;
    for (const gs_op *op = trace->ops.at + model->window.first_op;
         op < trace->ops.at + model->window.end_op; op++) {
        gs_span span = {op->start, op->end};
        if (gs_op_device(trace, op) != device)
            continue;
        if (!names[op->shape]) {
            participant->work +=
                gs_overlap((gs_span){gs_clamp(worked_until, op->start, op->end), op->end},
                           participant->steady);
            worked_until = gs_max(worked_until, op->end);
            continue;
        }
        uint64_t key = key_of(trace, op, names[op->shape], &uses[op->stream]);
        gs_barrier *barrier = gs_barrier_of(&participant->barriers, &numbers, key);
        if (barrier->count++ == 0) {
            barrier->kernel = gs_arena_copy(arena, gs_shape_text(gs_op_shape(trace, op)).text);
            gs_barrier_place(barrier, model, op->call, arena);
        }
        GS_PUSH(barrier->spans, span);
    }
    gs_map_free(&numbers);
    free(uses);
}
