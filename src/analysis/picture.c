#include "analysis/picture.h"

#include "model/place.h"

#include <stdlib.h>

enum {
    MOST_BARS = 2000,
    EARLY_STRETCHES = 12,
    MOST_ADDED = 100,
    /* A stretch may miss its length by one part in so many. One iteration reads best. */
    LOOSE_FIT = 6,
    CLOSE_FIT = 20
};

/* The iterations of a replay, and those in which the candidate's steps occur. */
typedef struct {
    size_t count;
    gs_span *spans; /* each from its first call to the end of its GPU work */
    bool paced;
    gs_indexes blamed;
} laps;

static laps find_laps(const gs_dag *dag, const gs_replay *replay, const bool *blamed)
{
    laps all = {dag->slice.iterations, gs_alloc(dag->slice.iterations, sizeof(gs_span)),
                gs_loop_is_paced(dag->slice.loop)};
    bool *occurs = gs_alloc(all.count, sizeof *occurs);
    GS_EACH(step, dag->steps) {
        if (!step->measured)
            continue;
        gs_span *span = &all.spans[step->iteration];
        gs_span call = replay->steps[gs_step_index(dag, step)];
        *span = (gs_span){span->end ? span->start : call.start, gs_max(span->end, call.end)};
        for (uint32_t task = step->first_task; task < step->first_task + step->tasks; task++)
            span->end = gs_max(span->end, replay->tasks[task].end);
        occurs[step->iteration] |= blamed[gs_step_index(dag, step)];
    }
    for (uint32_t i = 0; i < all.count; i++)
        if (occurs[i])
            GS_PUSH(all.blamed, i);
    free(occurs);
    return all;
}

static void close_up(gs_span *spans, size_t count, const gs_spans *pauses)
{
    for (gs_span *span = spans; span < spans + count; span++) {
        span->start -= gs_spans_overlap(pauses, (gs_span){0, span->start});
        span->end -= gs_spans_overlap(pauses, (gs_span){0, span->end});
    }
}

/* A paced loop is timed by its latencies, so they are drawn end to end. */
static void remove_pauses(gs_replay *replay, const gs_dag *dag, laps *all)
{
    gs_spans pauses = {0};
    for (size_t i = 1; i < all->count; i++)
        if (all->spans[i].start > all->spans[i - 1].end)
            GS_PUSH(pauses, (gs_span){all->spans[i - 1].end, all->spans[i].start});
    gs_spans_merge(&pauses);
    close_up(replay->steps, dag->steps.count, &pauses);
    close_up(replay->tasks, dag->tasks.count, &pauses);
    close_up(all->spans, all->count, &pauses);
    free(pauses.at);
}

typedef struct {
    int64_t start, miss;
} stretch;

/* Of the stretches of `drawn` iterations that begin with the cause, one of about that
 * length, and early if it can be: later, a host that runs ahead has nothing left to show. The first
 * iteration meets an empty queue, and is taken only for want of another. */
static stretch choose_stretch(const laps *all, size_t drawn, int64_t length)
{
    size_t choices = all->blamed.count ? all->blamed.count : all->count;
    stretch best = {0, INT64_MAX};
    bool settled = false;
    for (size_t i = 0; i < choices && (i < EARLY_STRETCHES || best.miss > length / LOOSE_FIT);
         i++) {
        size_t first = all->blamed.count ? all->blamed.at[i] : i;
        first = first + drawn > all->count ? all->count - drawn : first;
        int64_t start = first ? all->spans[first - 1].end : 0;
        start = all->paced ? all->spans[first].start : start;
        int64_t miss = llabs(all->spans[first + drawn - 1].end - start - length);
        if (!settled || miss < best.miss)
            best = (stretch){start, miss};
        settled = first > 0;
    }
    return best;
}

/* The slice's iterations as recorded, each up to its completion, end to end from 0. */
static gs_span *recorded_spans(const gs_slice *slice)
{
    gs_span *spans = gs_alloc(slice->iterations, sizeof *spans);
    const gs_iteration *iterations = slice->loop->iterations.at + slice->first_iteration;
    int64_t done = 0;
    for (size_t i = 0; i < slice->iterations; i++) {
        int64_t from =
            gs_loop_is_paced(slice->loop) ? done : iterations[i].start - iterations->start;
        spans[i] = (gs_span){done, gs_max(done, from + iterations[i].latency)};
        done = spans[i].end;
    }
    return spans;
}

/* Enough to hold the cause, and to take about their share of the time: where a few iterations are
 * slow, no single one is like the mean. It goes by the recording, so that it is the same before
 * and after a fix. */
static size_t count_drawn(const gs_slice *slice, laps all)
{
    if (!slice->loop)
        return 1;
    size_t least = all.blamed.count ? (all.count + all.blamed.count / 2) / all.blamed.count : 1;
    all.spans = recorded_spans(slice);
    size_t found = 0;
    for (size_t n = least; !found && n <= all.count && n < least + MOST_ADDED; n++) {
        int64_t length = gs_scale(all.spans[all.count - 1].end, (double)n / (double)all.count);
        if (choose_stretch(&all, n, length).miss <= length / (n == 1 ? LOOSE_FIT : CLOSE_FIT))
            found = n;
    }
    free(all.spans);
    return found ? found : least;
}

typedef struct {
    gs_picture picture;
    gs_span view;
    gs_arena *arena;
    size_t room;
} canvas;

static void add_bar(canvas *c, gs_span span, gs_bar bar)
{
    if (gs_overlap(span, c->view) == 0)
        return;
    if (c->room == 0) {
        c->picture.drawn = gs_clamp(span.start - c->view.start, 0, c->picture.drawn);
        return;
    }
    c->room--;
    bar.start = gs_max(span.start, c->view.start) - c->view.start;
    bar.end = gs_min(span.end, c->view.end) - c->view.start;
    bar.label = gs_arena_copy(c->arena, bar.label);
    GS_PUSH(c->picture.bars, bar);
}

static void draw_calls(canvas *c, const gs_dag *dag, const gs_replay *replay, const bool *blamed)
{
    c->room = MOST_BARS;
    for (uint32_t i = 0; i < dag->steps.count; i++) {
        const gs_step *step = &dag->steps.at[i];
        gs_span span = replay->steps[i];
        int64_t waited = span.start + gs_replay_wait(replay, dag, i);
        gs_bar bar = {.kind = GS_BAR_WAIT,
                      .lane = dag->model->trace->threads.at[step->thread].id,
                      .label = gs_step_api(dag, step)->name,
                      .blamed = blamed[i]};
        if (step->launches_graph)
            bar.label = "cudaGraphLaunch";
        add_bar(c, (gs_span){span.start, waited}, bar);
        bar.kind = GS_BAR_CALL;
        add_bar(c, (gs_span){waited, span.end}, bar);
    }
}

static void draw_operations(canvas *c, const gs_dag *dag, const gs_replay *replay,
                            const bool *blamed)
{
    static const gs_bar_kind kinds[] = {[GS_OP_KERNEL] = GS_BAR_KERNEL,
                                        [GS_OP_COPY] = GS_BAR_COPY,
                                        [GS_OP_MEMSET] = GS_BAR_MEMSET,
                                        [GS_OP_GRAPH] = GS_BAR_GRAPH};
    c->room = MOST_BARS;
    GS_EACH(task, dag->tasks) {
        gs_span span = replay->tasks[task - dag->tasks.at];
        if (task->op == GS_NONE || gs_overlap(span, c->view) == 0)
            continue;
        const gs_shape_row *shape = gs_task_shape(dag, task);
        gs_name name = gs_shape_text(shape);
        add_bar(c, span,
                (gs_bar){.kind = kinds[shape->kind],
                         .lane = dag->lanes.at[task->stream].stream.id,
                         .label = name.text,
                         .blamed = blamed[task->step]});
    }
}

gs_picture gs_picture_draw(gs_arena *arena, const gs_dag *dag, const gs_candidate *candidate,
                           int64_t length)
{
    gs_dag fresh;
    gs_dag_copy(&fresh, dag);
    GS_EACH(lane, fresh.lanes)
        lane->backlog = 0;
    fresh.origin = 0;
    gs_replay replay;
    gs_replay_run(&replay, &fresh);
    bool *blamed = gs_candidate_steps(candidate, dag);

    laps all = find_laps(&fresh, &replay, blamed);
    size_t drawn = count_drawn(&dag->slice, all);
    if (drawn > 1)
        length = gs_scale(gs_replay_time(dag), (double)drawn / (double)all.count);
    if (drawn > 1 && all.paced)
        remove_pauses(&replay, &fresh, &all);

    int64_t start = choose_stretch(&all, drawn, length).start;
    canvas c = {.picture.length = length, .view = {start, start + length}, .arena = arena};
    /* Past the replay's end nothing is known, so it must not look idle. */
    c.picture.drawn = gs_clamp(all.spans[all.count - 1].end + dag->rest - start, 0, length);
    draw_calls(&c, &fresh, &replay, blamed);
    draw_operations(&c, &fresh, &replay, blamed);
    free(all.spans);
    free(all.blamed.at);
    free(blamed);
    gs_replay_free(&replay);
    gs_dag_free(&fresh);
    return c.picture;
}
