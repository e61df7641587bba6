#include "breakdown/origin.h"

#include "model/place.h"

static const gs_backward not_backward = {GS_NONE, GS_NONE, GS_NONE};

gs_row_origin gs_origin_of_call(const gs_viewer *viewer, uint32_t call)
{
    const gs_trace *trace = viewer->model->trace;
    const gs_call *made = &trace->calls.at[call];
    bool placed = gs_place_known(&gs_viewer_site(viewer, made->stack)->place);
    return (gs_row_origin){made->stack,
                           made->api,
                           gs_viewer_shape_of_call(viewer, call),
                           GS_NONE,
                           placed ? GS_NONE : made->thread,
                           gs_model_backward(viewer->model, call)};
}

gs_row_origin gs_origin_of_work(const gs_viewer *viewer, const gs_issued_work *work)
{
    gs_row_origin origin = work->call == GS_NONE ? gs_origin_of_sample(GS_NONE)
                                                 : gs_origin_of_call(viewer, work->call);
    origin.shape = work->shape;
    if (work->node_stack == GS_NONE)
        return origin;
    const gs_tie *tie = gs_ties_of_node(&viewer->model->ties, work->node_stack);
    return (gs_row_origin){work->node_stack, GS_NONE, work->shape,
                           origin.stack,     GS_NONE, tie ? tie->backward : not_backward};
}

gs_row_origin gs_origin_of_sample(uint32_t stack)
{
    return (gs_row_origin){stack, GS_NONE, GS_NONE, GS_NONE, GS_NONE, not_backward};
}

uint32_t gs_origin_row(gs_viewer *viewer, gs_row_origin origin, gs_row_finder *find)
{
    uint64_t words[sizeof origin / sizeof(uint64_t)];
    _Static_assert(sizeof words == sizeof origin, "an origin must be whole words");
    memcpy(words, &origin, sizeof words);
    uint64_t key = 0;
    for (size_t i = 0; i < GS_COUNT(words); i++)
        key = gs_hash_fold(key, words[i]);
    uint32_t row = gs_map_get(&viewer->remembered, key);
    if (row == GS_NONE) {
        row = find(viewer, &origin);
        gs_map_set(&viewer->remembered, key, row);
        gs_arena_free(&viewer->scratch);
    }
    return row;
}

static const gs_shape_row *kernel_of(const gs_trace *trace, const gs_row_origin *origin)
{
    const gs_shape_row *shape = origin->shape == GS_NONE ? NULL : &trace->shapes.at[origin->shape];
    return shape && shape->kind == GS_OP_KERNEL ? shape : NULL;
}

void gs_origin_read(gs_viewer *viewer, const gs_row_origin *origin)
{
    const gs_trace *trace = viewer->model->trace;
    const gs_shape_row *kernel = kernel_of(trace, origin);
    gs_stack_read(&viewer->stack, &viewer->model->sites.stacks, origin->stack,
                  origin->api == GS_NONE ? NULL : &trace->apis.at[origin->api],
                  kernel ? kernel->name : NULL);
}

const char *gs_origin_nowhere(gs_viewer *viewer, const gs_row_origin *origin, const char *fallback)
{
    const gs_trace *trace = viewer->model->trace;
    const char *name = origin->thread == GS_NONE ? "" : trace->threads.at[origin->thread].name;
    return *name && viewer->result->has_places
               ? gs_arena_print(&viewer->scratch, "(thread %s)", name)
               : fallback;
}

gs_row_label gs_work_label(gs_viewer *viewer, uint32_t shape)
{
    const gs_shape_row *row = &viewer->model->trace->shapes.at[shape];
    return (gs_row_label){GS_ROW_WORK, gs_arena_copy(&viewer->scratch, gs_shape_text(row).text),
                          row->kind == GS_OP_KERNEL ? row->name : NULL};
}

gs_row_label gs_origin_cuda_deed(gs_viewer *viewer, const gs_row_origin *origin)
{
    const gs_trace *trace = viewer->model->trace;
    if (origin->api == GS_NONE || kernel_of(trace, origin))
        return gs_work_label(viewer, origin->shape);
    return (gs_row_label){GS_ROW_CALL, trace->apis.at[origin->api].name};
}

static const char *host_code_name(gs_topics topics)
{
    static const char *const names[GS_ACTIVITIES] = {
        [GS_TOPIC_GARBAGE] = "garbage collection",
        [GS_TOPIC_COMPILER] = "compiling",
        [GS_TOPIC_GIL] = "waiting for the GIL",
        [GS_TOPIC_LOADER] = "in a DataLoader",
        [GS_TOPIC_COLLECTIVE] = "in a collective",
        [GS_TOPIC_CHILD] = "waiting for a child process",
        [GS_TOPIC_SLEEP] = "sleeping",
        [GS_TOPIC_IO] = "input or output",
        [GS_TOPIC_LOCK] = "waiting for a lock",
    };
    for (gs_topic topic = 0; topic < GS_ACTIVITIES; topic++)
        if (gs_topics_have(topics, topic))
            return names[topic];
    return "host code";
}

gs_row_label gs_origin_deed(gs_viewer *viewer, const gs_row_origin *origin)
{
    const gs_model *model = viewer->model;
    if (origin->api == GS_NONE && origin->shape == GS_NONE)
        return (gs_row_label){GS_ROW_HOST_CODE,
                              host_code_name(gs_sites_topics(&model->sites, origin->stack))};
    gs_origin_read(viewer, origin);
    for (size_t i = 0; i < viewer->stack.depth; i++) {
        gs_name step = gs_stack_level_backward_step(&viewer->stack.at[i]);
        if (*step.text)
            return (gs_row_label){GS_ROW_OPERATOR, gs_arena_copy(&viewer->scratch, step.text)};
    }
    const char *via = gs_viewer_site(viewer, origin->stack)->via;
    if (via)
        return (gs_row_label){GS_ROW_OPERATOR, via};
    return gs_origin_cuda_deed(viewer, origin);
}
