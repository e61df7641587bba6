/* By NVTX range or annotation. A thread that works for another is inside that one's ranges. */
#include "breakdown/view.h"

#include "model/thresholds.h"
#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>

/* From `start` until the next one, a thread is in the ranges of that row. */
typedef struct {
    int64_t start;
    uint32_t row;
} stretch;

typedef struct {
    const gs_range *range;
    uint32_t row;
} open_range;

typedef struct {
    GS_LIST(stretch) stretches;
    GS_LIST(open_range) open; /* outermost first */
    size_t near;              /* the stretch that was last asked for */
} thread_ranges;

/* The ranges whose names differ only in their numbers. */
typedef struct {
    const char *stem;
    int64_t names, ranges;
    bool marks_loop;
} series;

typedef struct {
    thread_ranges *threads;
    gs_map series_of_name, series_of_stem, rows, grafts;
    GS_LIST(series) series;
    gs_arena arena;
} range_view;

static const char *stem_of(gs_arena *arena, const char *name)
{
    char *stem = gs_arena_copy(arena, name);
    size_t length = 0;
    for (size_t i = 0; name[i]; i++)
        if (!isdigit((unsigned char)name[i]))
            stem[length++] = name[i];
        else if (!isdigit((unsigned char)name[i + 1]))
            stem[length++] = 'N';
    stem[length] = '\0';
    return stem;
}

static series *series_of(range_view *view, const char *name)
{
    uint32_t index = gs_map_get(&view->series_of_name, (uintptr_t)name);
    if (index == GS_NONE) {
        const char *stem = stem_of(&view->arena, name);
        index = gs_map_number(&view->series_of_stem, gs_hash_text(0, stem));
        if (index == view->series.count)
            GS_PUSH(view->series, (series){.stem = stem});
        view->series.at[index].names++;
        gs_map_set(&view->series_of_name, (uintptr_t)name, index);
    }
    return &view->series.at[index];
}

/* `step 1`, `step 2` and so on are one row. Layers with numbers recur, and keep their names. */
static const char *shown_name(range_view *view, const char *name)
{
    const series *like = series_of(view, name);
    bool counts = like->names > 1 && gs_exceeds(like->names, GS_MOST, like->ranges) &&
                  (like->names >= GS_MANY || like->marks_loop);
    return counts || gs_text_starts_with(name, "ProfilerStep#") ? like->stem : name;
}

static uint32_t range_row(gs_viewer *viewer, uint32_t parent, const gs_range *range)
{
    range_view *view = viewer->state;
    const char *name = shown_name(view, range->name);
    uint64_t key = gs_hash_mix(parent, (uintptr_t)name);
    uint32_t row = gs_map_get(&view->rows, key);
    if (row == GS_NONE) {
        row = gs_rows_named(viewer->rows, parent, GS_ROW_RANGE, *name ? name : "(no name)");
        gs_map_set(&view->rows, key, row);
    }
    return row;
}

/* Gives the open ranges their rows, from the one at `first` inwards. */
static void enter(gs_viewer *viewer, thread_ranges *thread, size_t first, int64_t time)
{
    uint32_t row = first ? thread->open.at[first - 1].row : 0;
    for (size_t i = first; i < thread->open.count; i++) {
        const gs_range *range = thread->open.at[i].range;
        bool again = i && shown_name(viewer->state, thread->open.at[i - 1].range->name) ==
                              shown_name(viewer->state, range->name);
        row = thread->open.at[i].row = again ? row : range_row(viewer, row, range);
    }
    GS_PUSH(thread->stretches, (stretch){time, row});
}

/* Ranges that are started and ended by handle need not end in the reverse of their order. */
static void close_until(gs_viewer *viewer, thread_ranges *thread, int64_t time)
{
    while (thread->open.count) {
        size_t first = thread->open.count - 1;
        for (size_t i = first; i-- > 0;)
            if (thread->open.at[i].range->end < thread->open.at[first].range->end)
                first = i;
        int64_t end = thread->open.at[first].range->end;
        if (end > time)
            return;
        thread->open.count--;
        for (size_t i = first; i < thread->open.count; i++)
            thread->open.at[i] = thread->open.at[i + 1];
        enter(viewer, thread, first, end);
    }
}

static void open_view(gs_viewer *viewer)
{
    const gs_trace *trace = viewer->model->trace;
    range_view *view = viewer->state = gs_alloc(1, sizeof *view);
    view->threads = gs_alloc(trace->threads.count, sizeof *view->threads);
    GS_EACH(range, trace->ranges)
        if (range->end > range->start)
            series_of(view, range->name)->ranges++;
    GS_EACH(loop, viewer->model->loops.list)
        if (loop->name)
            series_of(view, loop->name)->marks_loop = true;

    GS_EACH(range, trace->ranges) {
        if (range->thread == GS_NONE || range->end == range->start)
            continue;
        thread_ranges *thread = &view->threads[range->thread];
        close_until(viewer, thread, range->start);
        if (thread->open.count == GS_DEEPEST_ROW)
            continue;
        GS_PUSH(thread->open, (open_range){range, 0});
        enter(viewer, thread, thread->open.count - 1, range->start);
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        close_until(viewer, &view->threads[i], INT64_MAX);
}

static void close_view(gs_viewer *viewer)
{
    range_view *view = viewer->state;
    for (size_t i = 0; i < viewer->model->trace->threads.count; i++) {
        free(view->threads[i].stretches.at);
        free(view->threads[i].open.at);
    }
    free(view->threads);
    free(view->series.at);
    gs_map_free(&view->series_of_name);
    gs_map_free(&view->series_of_stem);
    gs_map_free(&view->rows);
    gs_map_free(&view->grafts);
    gs_arena_free(&view->arena);
    free(view);
}

/* Row 0 for no range. Successive questions are about times close together. */
static uint32_t row_at(thread_ranges *thread, int64_t time, int64_t *until)
{
    const stretch *stretches = thread->stretches.at;
    size_t count = thread->stretches.count;
    size_t next = thread->near;
    if ((next && stretches[next - 1].start > time) ||
        (next < count && stretches[next].start <= time)) {
        next = 0;
        for (size_t high = count; next < high;) {
            size_t middle = next + (high - next) / 2;
            if (stretches[middle].start <= time)
                next = middle + 1;
            else
                high = middle;
        }
        thread->near = next;
    }
    if (next < count)
        *until = gs_min(*until, stretches[next].start);
    return next ? stretches[next - 1].row : 0;
}

/* The row with the path of `inner` below `outer`. */
static uint32_t graft(gs_viewer *viewer, uint32_t outer, uint32_t inner)
{
    if (!outer || !inner)
        return outer + inner;
    range_view *view = viewer->state;
    uint64_t key = (uint64_t)outer << 32 | inner;
    uint32_t row = gs_map_get(&view->grafts, key);
    if (row != GS_NONE)
        return row;
    uint32_t path[GS_DEEPEST_ROW];
    size_t depth = 0;
    for (uint32_t at = inner; at; at = viewer->rows->list.at[at].parent)
        path[depth++] = at;
    for (row = outer; depth;)
        row = gs_rows_named(viewer->rows, row, GS_ROW_RANGE,
                            viewer->rows->list.at[path[--depth]].label.name);
    gs_map_set(&view->grafts, key, row);
    return row;
}

static uint32_t code_row(gs_viewer *viewer, const gs_host_code *code, int64_t time, int64_t *until)
{
    range_view *view = viewer->state;
    uint32_t patron = code->after == GS_NONE ? GS_NONE : gs_viewer_patron(viewer, code->after);
    uint32_t row = row_at(&view->threads[code->thread], time, until);
    if (patron != GS_NONE)
        row = graft(viewer, row_at(&view->threads[patron], time, until), row);
    return row ? row : GS_NONE;
}

/* Rounded times can put either end of a call just outside its range, so its middle decides. */
static uint32_t call_row(gs_viewer *viewer, uint32_t index)
{
    const gs_call *call = &viewer->model->trace->calls.at[index];
    int64_t until = INT64_MAX;
    return code_row(viewer, &(gs_host_code){call->thread, GS_NONE, index},
                    call->start + (call->end - call->start) / 2, &until);
}

const gs_view_steps gs_by_range = {.rest = "(outside ranges)",
                                   .open = open_view,
                                   .call = call_row,
                                   .code = code_row,
                                   .close = close_view};
