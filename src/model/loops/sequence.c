#include "model/loops/sequence.h"

#include "model/order.h"

#include <stdlib.h>
#include <string.h>

static bool is_telling(const gs_model *model, uint32_t call)
{
    const gs_call *at = &model->trace->calls.at[call];
    switch (gs_call_api(model->trace, at)->class) {
    case GS_API_OTHER:
    case GS_API_INQUIRY:
        return at->op != GS_NONE;
    case GS_API_POLL:
        return model->waits[call].kind == GS_WAIT_SYNC;
    default:
        return true;
    }
}

static gs_call_kind make_token(const gs_trace *trace, uint32_t call)
{
    const gs_api *api = gs_call_api(trace, &trace->calls.at[call]);
    gs_api_class class = api->class;
    uint32_t op = trace->calls.at[call].op;
    bool on_device =
        op != GS_NONE && gs_op_shape(trace, &trace->ops.at[op])->direction == GS_DEVICE_TO_DEVICE;
    bool launch = class == GS_API_LAUNCH || class == GS_API_GRAPH_LAUNCH;
    return (gs_call_kind){.call = call,
                          .work = launch || class == GS_API_COPY || class == GS_API_MEMSET,
                          .launch = launch,
                          .sync = gs_api_is_sync(api) || class == GS_API_POLL,
                          .blocks = class == GS_API_COPY && !api->async && !on_device,
                          .record = class == GS_API_EVENT_RECORD};
}

/* Sizes are left out: they vary with the data, and the program's course does not. */
static uint64_t *hash_shapes(const gs_trace *trace)
{
    uint64_t *hashes = gs_alloc(trace->shapes.count, sizeof *hashes);
    for (size_t i = 0; i < trace->shapes.count; i++) {
        const gs_shape_row *shape = &trace->shapes.at[i];
        hashes[i] = gs_hash_text((uint64_t)shape->direction, shape->name);
    }
    return hashes;
}

static uint64_t hash_call(const gs_model *model, const uint64_t *shapes, const gs_call *call)
{
    const gs_trace *trace = model->trace;
    uint64_t route = call->stack == GS_NONE ? 0 : model->sites.route_of_frame[call->stack];
    uint64_t key = route << 16 | call->api;
    bool one_op = call->op != GS_NONE && gs_call_api(trace, call)->class != GS_API_GRAPH_LAUNCH;
    return gs_hash_mix(one_op ? shapes[trace->ops.at[call->op].shape] : 0, key);
}

static bool is_framework_launch(const gs_model *model, uint32_t call)
{
    const gs_trace *trace = model->trace;
    uint32_t op = trace->calls.at[call].op;
    gs_dialect dialect = gs_model_site(model, call)->dialect;
    return dialect == GS_DIALECT_PYTORCH || dialect == GS_DIALECT_JAX ||
           (op != GS_NONE && strstr(gs_op_shape(trace, &trace->ops.at[op])->name, "at::native"));
}

static bool runs_framework(const gs_sequence *sequence)
{
    size_t launches = 0;
    size_t known = 0;
    GS_EACH(token, sequence->tokens) {
        launches += token->launch;
        known += token->launch && is_framework_launch(sequence->model, token->call);
    }
    return 4 * known > launches;
}

gs_sequence *gs_sequences_build(const gs_model *model)
{
    const gs_trace *trace = model->trace;
    gs_sequence *sequences = gs_alloc(trace->threads.count, sizeof *sequences);
    gs_map *numbers = gs_alloc(trace->threads.count, sizeof *numbers);
    uint64_t *shapes = hash_shapes(trace);
    for (uint32_t i = model->first_call; i < model->end_call; i++) {
        if (!is_telling(model, i))
            continue;
        const gs_call *call = &trace->calls.at[i];
        gs_sequence *sequence = &sequences[call->thread];
        uint32_t token = gs_map_number(&numbers[call->thread], hash_call(model, shapes, call));
        if (token == sequence->tokens.count)
            GS_PUSH(sequence->tokens, make_token(trace, i));
        GS_PUSH(sequence->steps, (gs_entry){i, token});
    }
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        sequences[i].model = model;
        sequences[i].thread = i;
        sequences[i].framework = runs_framework(&sequences[i]);
        gs_map_free(&numbers[i]);
    }
    free(shapes);
    free(numbers);
    return sequences;
}

void gs_sequences_free(gs_sequence *sequences, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(sequences[i].steps.at);
        free(sequences[i].tokens.at);
    }
    free(sequences);
}

uint32_t gs_sequence_find(const gs_sequence *sequence, int64_t time)
{
    uint32_t low = 0;
    uint32_t high = (uint32_t)sequence->steps.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (gs_sequence_call(sequence, middle)->start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool gs_sequence_waits(const gs_sequence *sequence, uint32_t step)
{
    const gs_wait *wait = &sequence->model->waits[sequence->steps.at[step].call];
    const gs_call_kind *token = gs_sequence_kind(sequence, step);
    return token->sync || token->blocks || wait->kind == GS_WAIT_HIDDEN ||
           wait->kind == GS_WAIT_OWN;
}
