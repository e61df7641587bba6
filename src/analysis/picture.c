#include "analysis/picture.h"

#include "model/place.h"

#include <stdlib.h>

enum {
    MOST_BARS = 2000,
    ITERATIONS_TRIED = 12
};

/* An early iteration of the mean length: later, a host that runs ahead has nothing left to show. */
static gs_span choose_view(const gs_dag *dag, const gs_replay *replay)
{
    gs_span spans[ITERATIONS_TRIED] = {0};
    GS_EACH(step, dag->steps) {
        if (!step->measured || step->iteration >= ITERATIONS_TRIED)
            continue;
        gs_span *span = &spans[step->iteration];
        gs_span call = replay->steps[step - dag->steps.at];
        *span = (gs_span){span->end ? span->start : call.start, gs_max(span->end, call.end)};
        for (uint32_t task = step->first_task; task < step->first_task + step->tasks; task++)
            span->end = gs_max(span->end, replay->tasks[task].end);
    }
    bool paced = gs_loop_is_paced(dag->slice.loop);
    int64_t mean = replay->time / (int64_t)dag->slice.iterations;
    gs_span best = {paced ? spans[0].start : 0, spans[0].end};
    for (size_t i = 1; i < ITERATIONS_TRIED && i < dag->slice.iterations; i++) {
        gs_span view = {paced ? spans[i].start : spans[i - 1].end, spans[i].end};
        if (i == 1 || llabs(view.end - view.start - mean) < llabs(best.end - best.start - mean))
            best = view;
    }
    return best;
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

    canvas c = {.view = choose_view(&fresh, &replay), .arena = arena};
    c.view.end = c.view.start + length;
    c.picture.length = c.picture.drawn = length;
    draw_calls(&c, &fresh, &replay, blamed);
    draw_operations(&c, &fresh, &replay, blamed);
    free(blamed);
    gs_replay_free(&replay);
    gs_dag_free(&fresh);
    return c.picture;
}
