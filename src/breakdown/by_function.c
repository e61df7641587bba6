/* By call stack. A backward pass repeats its forward pass's functions below backward(), and a graph
 * those that captured it below its launch. */
#include "breakdown/between.h"
#include "breakdown/namesakes.h"
#include "model/place.h"

#include <stdlib.h>

typedef struct {
    gs_between between;
    uint32_t *namesakes;
} function_view;

typedef GS_LIST(gs_row_label) label_list;

/* Empty for a level that has no row. Installed packages hold the code of models, so they have. */
static gs_row_label label_of(gs_viewer *viewer, size_t index)
{
    const function_view *view = viewer->state;
    const gs_stack_level *level = &viewer->stack.at[index];
    gs_arena *arena = &viewer->scratch;
    gs_owner_kind owner = level->owner.kind;
    if (owner == GS_OWNER_SYSTEM || (owner == GS_OWNER_LIBRARY && !viewer->request->libraries) ||
        level->owner.calls_module)
        return (gs_row_label){0};
    if (owner == GS_OWNER_LIBRARY && level->frame->kind != GS_FRAME_PYTHON) {
        gs_name name = gs_stack_level_operator(level);
        if (!*name.text)
            name = gs_stack_level_public_name(level);
        return (gs_row_label){GS_ROW_FUNCTION, *name.text ? gs_arena_copy(arena, name.text) : NULL,
                              .library = true};
    }
    gs_row_label label = {GS_ROW_FUNCTION, .place = gs_stack_place_at(&viewer->stack, index, arena),
                          .library = owner != GS_OWNER_USER,
                          .namesake =
                              view->namesakes[level->frame - viewer->model->trace->frames.at]};
    label.name = !label.place.function ? gs_arena_copy(arena, gs_place_text(&label.place).text)
                 : level->symbol->scope
                     ? gs_arena_print(arena, "%s.%s", level->symbol->scope, label.place.function)
                     : label.place.function;
    return label;
}

static bool is_same_function(const gs_row_label *a, const gs_row_label *b)
{
    return a->kind == b->kind && a->namesake == b->namesake && strcmp(a->name, b->name) == 0 &&
           gs_hash_text(0, a->place.file) == gs_hash_text(0, b->place.file);
}

/* Appends the origin's functions, outermost first, but for those with which the path begins. Gives
 * `line` the innermost line among them all. */
static void follow(gs_viewer *viewer, label_list *path, gs_row_origin origin, gs_place *line)
{
    gs_origin_read(viewer, &origin);
    size_t known = path->count;
    size_t shared = 0;
    for (size_t i = viewer->stack.depth; i-- > 0;) {
        gs_row_label label = label_of(viewer, i);
        if (!label.name)
            continue;
        if (gs_place_has_line(&label.place))
            *line = label.place;
        if (path->count == known && shared < known && is_same_function(&path->at[shared], &label))
            shared++;
        else if (!path->count || !is_same_function(&path->at[path->count - 1], &label))
            GS_PUSH(*path, label);
    }
}

static uint32_t function_row(gs_viewer *viewer, const gs_row_origin *origin)
{
    label_list path = {0};
    gs_place line = {0};
    if (gs_origin_is_node(origin)) {
        follow(viewer, &path, gs_origin_of_sample(origin->launch_stack), &line);
        GS_PUSH(path, (gs_row_label){GS_ROW_GRAPH, "CUDA graph", NULL, line});
    }
    if (gs_origin_is_backward(origin)) {
        follow(viewer, &path, gs_origin_of_sample(origin->backward.stack), &line);
        GS_PUSH(path, (gs_row_label){GS_ROW_BACKWARD, "backward pass", NULL, line});
        line = (gs_place){0};
        if (!gs_place_known(&gs_viewer_site(viewer, origin->stack)->place))
            follow(viewer, &path, gs_origin_of_sample(origin->backward.forward), &line);
    }
    follow(viewer, &path, *origin, &line);

    uint32_t row = path.count ? 0
                              : gs_rows_named(viewer->rows, 0, GS_ROW_FUNCTION,
                                              gs_origin_nowhere(viewer, origin, "(no function)"));
    for (size_t i = 0; i < path.count && i + 1 < GS_DEEPEST_ROW; i++)
        row = gs_rows_child(viewer->rows, row, &path.at[i]);
    gs_row_label deed = gs_origin_deed(viewer, origin);
    if (viewer->request->libraries && deed.kind == GS_ROW_OPERATOR)
        deed = gs_origin_cuda_deed(viewer, origin);
    else
        deed.place = line;
    free(path.at);
    return gs_rows_child(viewer->rows, row, &deed);
}

static uint32_t call_row(gs_viewer *viewer, uint32_t call)
{
    return gs_origin_row(viewer, gs_origin_of_call(viewer, call), function_row);
}

static uint32_t work_row(gs_viewer *viewer, const gs_issued_work *work)
{
    if (work->node_stack == GS_NONE)
        return GS_NONE;
    return gs_origin_row(viewer, gs_origin_of_work(viewer, work), function_row);
}

static uint32_t code_row(gs_viewer *viewer, const gs_host_code *code, int64_t time, int64_t *until)
{
    function_view *view = viewer->state;
    return gs_between_row(&view->between, viewer, function_row, code, time, until);
}

static void open_view(gs_viewer *viewer)
{
    function_view view = {gs_between_find(viewer), gs_namesakes_find(viewer->model->trace)};
    viewer->state = gs_clone(&view, 1, sizeof view);
}

static void close_view(gs_viewer *viewer)
{
    function_view *view = viewer->state;
    gs_between_free(&view->between);
    free(view->namesakes);
    free(view);
}

const gs_view_steps gs_by_function = {.rest = "(other host code)",
                                      .open = open_view,
                                      .call = call_row,
                                      .work = work_row,
                                      .code = code_row,
                                      .close = close_view};
