#include "breakdown/by_line.h"

#include "breakdown/between.h"
#include "model/place.h"

#include <stdlib.h>

static uint32_t add_line(gs_viewer *viewer, uint32_t parent, const gs_place *place, bool library)
{
    gs_place_label text = gs_place_text(place);
    return gs_rows_child(viewer->rows, parent,
                         &(gs_row_label){GS_ROW_LINE, text.text, NULL, *place, library});
}

/* The innermost line of a package that the user's line called; else of a framework or a library. */
static uint32_t add_library_line(gs_viewer *viewer, uint32_t parent, const gs_row_origin *origin)
{
    if (!viewer->request->libraries)
        return parent;
    gs_origin_read(viewer, origin);
    const gs_stack *stack = &viewer->stack;
    size_t users = gs_stack_users_level(stack);
    size_t inner = gs_stack_next(stack, 0, GS_OWNER_PACKAGE, true);
    for (size_t i = 0; i < users && inner >= users; i++)
        if (stack->at[i].owner.kind == GS_OWNER_LIBRARY && stack->at[i].symbol->line)
            inner = i;
    if (inner >= users)
        return parent;
    gs_place place = gs_stack_place_at(stack, inner, &viewer->scratch);
    return add_line(viewer, parent, &place, true);
}

/* Backward work has the line of backward(). */
static const gs_place *users_line(const gs_viewer *viewer, const gs_row_origin *origin)
{
    const gs_place *backward = &gs_viewer_site(viewer, origin->backward.stack)->place;
    return gs_place_known(backward) ? backward : &gs_viewer_site(viewer, origin->stack)->place;
}

static uint32_t add_backward(gs_viewer *viewer, uint32_t row, const gs_row_origin *origin)
{
    const gs_place *own = &gs_viewer_site(viewer, origin->stack)->place;
    const gs_place *forward = &gs_viewer_site(viewer, origin->backward.forward)->place;
    if (gs_place_known(own) && own != users_line(viewer, origin))
        return add_library_line(viewer, add_line(viewer, row, own, false), origin);
    if (!gs_place_known(forward))
        return row;
    const char *name =
        gs_arena_print(&viewer->scratch, "backward of %s", gs_place_text(forward).text);
    row = gs_rows_child(viewer->rows, row, &(gs_row_label){GS_ROW_BACKWARD, name, NULL, *forward});
    gs_row_origin operation = gs_origin_of_sample(origin->backward.forward);
    return add_library_line(viewer, row, &operation);
}

uint32_t gs_line_row_below(gs_viewer *viewer, uint32_t parent, const gs_row_origin *origin)
{
    const gs_place *place = users_line(viewer, origin);
    bool backward = gs_origin_is_backward(origin);
    uint32_t row = gs_place_known(place) ? add_line(viewer, parent, place, false)
                   : backward
                       ? gs_rows_named(viewer->rows, parent, GS_ROW_BACKWARD, "backward pass")
                   : parent ? parent
                            : gs_rows_named(viewer->rows, 0, GS_ROW_LINE,
                                            gs_origin_nowhere(viewer, origin, "(no line)"));
    if (gs_origin_is_node(origin))
        row = gs_rows_named(viewer->rows, row, GS_ROW_GRAPH, "in a graph");
    return backward ? add_backward(viewer, row, origin) : add_library_line(viewer, row, origin);
}

uint32_t gs_line_row(gs_viewer *viewer, const gs_row_origin *origin)
{
    uint32_t row = gs_line_row_below(viewer, 0, origin);
    gs_row_label deed = gs_origin_deed(viewer, origin);
    return gs_rows_child(viewer->rows, row, &deed);
}

static bool has_other_callers(const gs_sites *sites, const gs_site *site)
{
    GS_EACH(other, sites->list)
        if (other->line_id == site->line_id && gs_place_known(&other->caller) &&
            strcmp(gs_place_text(&other->caller).text, gs_place_text(&site->caller).text) != 0)
            return true;
    return false;
}

uint32_t gs_line_row_by_caller(gs_viewer *viewer, const gs_row_origin *origin)
{
    const gs_site *site = gs_viewer_site(viewer, origin->stack);
    uint32_t row = gs_line_row_below(viewer, 0, origin);
    if (gs_place_known(&site->caller) && has_other_callers(&viewer->model->sites, site)) {
        const char *name =
            gs_arena_print(&viewer->scratch, "from %s", gs_place_text(&site->caller).text);
        row = gs_rows_child(viewer->rows, row,
                            &(gs_row_label){GS_ROW_CALLER, name, NULL, site->caller});
    }
    gs_row_label deed = gs_origin_deed(viewer, origin);
    return gs_rows_child(viewer->rows, row, &deed);
}

static uint32_t call_row(gs_viewer *viewer, uint32_t call)
{
    return gs_origin_row(viewer, gs_origin_of_call(viewer, call), gs_line_row);
}

static uint32_t work_row(gs_viewer *viewer, const gs_issued_work *work)
{
    if (work->node_stack == GS_NONE)
        return GS_NONE;
    return gs_origin_row(viewer, gs_origin_of_work(viewer, work), gs_line_row);
}

static uint32_t code_row(gs_viewer *viewer, const gs_host_code *code, int64_t time, int64_t *until)
{
    return gs_between_row(viewer->state, viewer, gs_line_row, code, time, until);
}

static void open_view(gs_viewer *viewer)
{
    gs_between between = gs_between_find(viewer);
    viewer->state = gs_clone(&between, 1, sizeof between);
}

static void close_view(gs_viewer *viewer)
{
    gs_between_free(viewer->state);
    free(viewer->state);
}

const gs_view_steps gs_by_line = {.rest = "(other host code)",
                                  .open = open_view,
                                  .call = call_row,
                                  .work = work_row,
                                  .code = code_row,
                                  .close = close_view};
