#include "report/page/captions.h"

#include "model/backward.h"
#include "model/place.h"
#include "report/wording.h"
#include "util/tally.h"

#include <stdlib.h>
#include <string.h>

#define TEXT_BUDGET 1200000
#define MAX_LABEL_SIZE 400
#define MAX_ORIGINS 10000
#define MAX_FRAMES 20000
#define NAMED_NODES 3

/* Past the budget, events go unnamed. Long texts stop sooner, to leave room for the names. */
static int64_t text_number(gs_captions *out, const char *text)
{
    if (!text || !text[0])
        return 0;
    uint64_t key = gs_hash_text(0, text);
    size_t budget = strlen(text) < sizeof(gs_name) ? TEXT_BUDGET : TEXT_BUDGET / 2;
    if (gs_map_get(&out->text_numbers, key) == GS_NONE && out->text_size > budget)
        return 0;
    uint32_t number = gs_map_number(&out->text_numbers, key) + 1;
    if (number == out->texts.count) {
        size_t used;
        GS_PUSH(out->texts, gs_page_cut(out->page, text, MAX_LABEL_SIZE, &used));
        out->text_size += used;
    }
    return number;
}

static int64_t place_number(gs_captions *out, const gs_place *place)
{
    return text_number(out, gs_place_full_text(place).text);
}

static int64_t backward_number(gs_captions *out, const gs_site *site)
{
    if (!site->in_backward)
        return 0;
    gs_place_label forward = gs_place_full_text(&site->forward);
    const char *step = site->backward_step ? site->backward_step : "the backward pass";
    return text_number(out, gs_wording_join(&out->page->arena, step, " of ",
                                            forward.text[0] ? forward.text : NULL));
}

/* Equal rows of a table share a number, from 1. A new one gets 0 once there are `most`. */
static int64_t row_number(gs_map *numbers, gs_values *table, size_t most, const int64_t *row,
                          size_t size)
{
    uint64_t key = 0;
    for (size_t i = 0; i < size; i++)
        key = gs_hash_mix(key + 1, (uint64_t)row[i]);
    if (gs_map_get(numbers, key) != GS_NONE)
        return gs_map_get(numbers, key) + 1;
    if (numbers->count >= most)
        return 0;
    for (size_t i = 0; i < size; i++)
        GS_PUSH(*table, row[i]);
    return gs_map_number(numbers, key) + 1;
}

/* The user's functions on a stack, and those of Python packages, as a path in a tree. */
static int64_t frame_number(gs_captions *out, uint32_t frame, const gs_api *api, const char *kernel)
{
    gs_stack stack;
    gs_stack_read(&stack, &out->page->model->sites.stacks, frame, api, kernel);
    size_t place = gs_stack_users_level(&stack);
    bool native = place < stack.depth && gs_stack_level_is_native(&stack.at[place]);
    gs_arena scratch = {0};
    int64_t number = 0;
    for (size_t i = stack.depth; i-- > 0;) {
        gs_owner_kind owner = stack.at[i].owner.kind;
        if (gs_stack_level_is_native(&stack.at[i]) != native ||
            (owner != GS_OWNER_USER && owner != GS_OWNER_PACKAGE))
            continue;
        gs_place at = gs_stack_place_at(&stack, i, &scratch);
        const int64_t row[] = {number, place_number(out, &at)};
        number = row_number(&out->frame_numbers, &out->frames, MAX_FRAMES, row, GS_COUNT(row));
        if (number == 0)
            break;
    }
    gs_arena_free(&scratch);
    return number;
}

static int64_t origin_number(gs_captions *out, const gs_site *site, uint32_t stack,
                             const gs_api *api, const char *kernel)
{
    uint64_t key = (uint64_t)(site - out->page->model->sites.list.at) << 32 | stack;
    if (gs_map_get(&out->known_stacks, key) == GS_NONE) {
        const int64_t row[] = {text_number(out, site->via), place_number(out, &site->place),
                               place_number(out, &site->inner), backward_number(out, site),
                               frame_number(out, stack, api, kernel)};
        gs_map_set(&out->known_stacks, key,
                   (uint32_t)row_number(&out->origin_numbers, &out->origins, MAX_ORIGINS, row,
                                        GS_COUNT(row)));
    }
    return gs_map_get(&out->known_stacks, key);
}

static int64_t call_origin(gs_captions *out, uint32_t index)
{
    const gs_model *model = out->page->model;
    const gs_call *call = &model->trace->calls.at[index];
    const gs_api *api = gs_call_api(model->trace, call);
    uint32_t behind = gs_model_backward(model, index).stack;
    if (behind != GS_NONE)
        return origin_number(out, gs_model_site(model, index), behind, NULL, NULL);
    bool launched = api->class == GS_API_LAUNCH && call->op != GS_NONE;
    return origin_number(out, gs_model_site(model, index), call->stack, api,
                         launched ? gs_op_kernel(model->trace, &model->trace->ops.at[call->op])
                                  : NULL);
}

static int64_t operation_origin(gs_captions *out, uint32_t index)
{
    const gs_model *model = out->page->model;
    const gs_op *op = &model->trace->ops.at[index];
    uint32_t captured = gs_op_node_stack(model->trace, index);
    if (captured == GS_NONE)
        return op->call == GS_NONE ? 0 : call_origin(out, op->call);
    return origin_number(out, gs_model_op_site(model, index), captured, NULL,
                         gs_op_kernel(model->trace, op));
}

static int64_t link_number(gs_captions *out, uint32_t call)
{
    if (call == GS_NONE || out->page->model->trace->calls.at[call].op == GS_NONE)
        return 0;
    return gs_map_number(&out->link_numbers, call) + 1;
}

/* Shortening a template's name is slow, so each shape's is kept. */
static gs_caption describe_shape(gs_captions *out, const gs_op *op)
{
    uint64_t key = 2 * (uint64_t)op->shape;
    if (gs_map_get(&out->shape_numbers, key) == GS_NONE) {
        gs_arena *arena = &out->page->arena;
        const gs_shape_row *shape = gs_op_shape(out->page->model->trace, op);
        gs_name name = gs_shape_text(shape);
        bool shortened = shape->name[0] && strcmp(shape->name, name.text) != 0;
        const char *about = gs_wording_join(arena, gs_event_shape_text(arena, shape), "\n",
                                            shortened ? shape->name : NULL);
        gs_map_set(&out->shape_numbers, key, (uint32_t)text_number(out, name.text));
        gs_map_set(&out->shape_numbers, key + 1, (uint32_t)text_number(out, about));
    }
    return (gs_caption){.label = gs_map_get(&out->shape_numbers, key),
                        .about = gs_map_get(&out->shape_numbers, key + 1)};
}

/* `blur`, or `12 operations: gemm (4), softmax (2), add and others`, the commonest first. */
static int64_t work_number(gs_captions *out, uint32_t first)
{
    const gs_op *ops = out->page->model->trace->ops.at;
    if (first == GS_NONE || ops[first].next == GS_NONE)
        return first == GS_NONE ? 0 : describe_shape(out, &ops[first]).label;
    gs_tally names = {0};
    int64_t count = 0;
    for (uint32_t op = first; op != GS_NONE; op = ops[op].next, count++) {
        int64_t label = describe_shape(out, &ops[op]).label;
        gs_tally_add(&names, (uint64_t)label, (uint32_t)label, 1);
    }
    gs_tally_sort(&names);
    gs_arena scratch = {0};
    const char *text = gs_wording_count(&scratch, count, "operation");
    for (size_t i = 0; i < names.entries.count && i < NAMED_NODES; i++) {
        const gs_tally_entry *name = &names.entries.at[i];
        text = gs_wording_join(&scratch, text, i ? ", " : ": ", out->texts.at[name->first]);
        if (name->count > 1)
            text = gs_arena_print(&scratch, "%s (%s)", text, gs_count_text(name->count).text);
    }
    if (names.entries.count > NAMED_NODES)
        text = gs_wording_join(&scratch, text, " and ", "others");
    int64_t number = text_number(out, text);
    gs_arena_free(&scratch);
    gs_tally_free(&names);
    return number;
}

gs_captions gs_captions_open(gs_page_input *page)
{
    gs_captions captions = {.page = page};
    GS_PUSH(captions.texts, "");
    return captions;
}

gs_caption gs_captions_add(gs_captions *captions, gs_track_role role, uint32_t source)
{
    const gs_model *model = captions->page->model;
    const gs_trace *trace = model->trace;
    gs_caption said = {0};
    if (source == GS_NONE)
        return said;
    if (role == GS_TRACK_RANGES) {
        said.label = text_number(captions, trace->ranges.at[source].name);
    } else if (role == GS_TRACK_STREAM) {
        const gs_op *op = &trace->ops.at[source];
        said = describe_shape(captions, op);
        said.amount = op->bytes;
        said.link = link_number(captions, op->call);
        said.origin = operation_origin(captions, source);
    } else {
        said.label = text_number(captions, gs_call_api(trace, &trace->calls.at[source])->name);
        said.origin = call_origin(captions, source);
    }
    if (role == GS_TRACK_CALLS) {
        said.about = work_number(captions, trace->calls.at[source].op);
        said.amount = model->order.waits[source].ns;
        said.link = link_number(captions, source);
    }
    return said;
}

static void put_table(gs_page_input *page, const char *key, gs_values *table)
{
    gs_json_begin_list(&page->json, key);
    gs_page_numbers(page, table->at, table->count);
    gs_json_end_list(&page->json);
    free(table->at);
}

void gs_captions_close(gs_captions *captions)
{
    gs_json *json = &captions->page->json;
    gs_json_begin_list(json, "texts");
    GS_EACH(text, captions->texts)
        gs_json_text(json, NULL, *text);
    gs_json_end_list(json);
    put_table(captions->page, "origins", &captions->origins);
    put_table(captions->page, "frames", &captions->frames);
    free(captions->texts.at);
    gs_map_free(&captions->text_numbers);
    gs_map_free(&captions->shape_numbers);
    gs_map_free(&captions->link_numbers);
    gs_map_free(&captions->origin_numbers);
    gs_map_free(&captions->frame_numbers);
    gs_map_free(&captions->known_stacks);
}
