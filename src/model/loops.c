/* Puts the threads' loops together, inferred, annotated and named. */
#include "model/loops/annotated.h"
#include "model/loops/choice.h"
#include "model/loops/infer.h"
#include "model/loops/spec.h"

#include <stdlib.h>

/* `steps` takes the place of the thread's inferred loops in its time. Those that wait for the GPU
 * several times in each step stay, inside it. */
static void adopt(gs_loops *loops, gs_loop steps)
{
    size_t inferred = loops->list.count;
    GS_PUSH(loops->list, steps);
    for (size_t i = 0; i < inferred; i++) {
        gs_loop *loop = &loops->list.at[i];
        if (!loop->iterations.count || loop->thread != steps.thread ||
            !gs_overlap(loop->span, steps.span))
            continue;
        const gs_iteration *typical = &loop->iterations.at[loop->typical];
        if (loop->iterations.count < 3 * steps.iterations.count ||
            typical->latency > typical->period)
            gs_loop_free(loop);
        else if (loop->parent == GS_NONE || !loops->list.at[loop->parent].iterations.count)
            loop->parent = (uint32_t)inferred;
    }
}

/* A range around each launch, say, is no step. */
static bool lies_inside_inferred(const gs_loops *loops, const gs_loop *steps)
{
    GS_EACH(loop, loops->list) {
        if (gs_loop_is_outermost(loop) && loop->thread == steps->thread &&
            3 * loop->iterations.count <= 2 * steps->iterations.count &&
            2 * gs_overlap(loop->span, steps->span) > steps->span.end - steps->span.start)
            return true;
    }
    return false;
}

static void discard_within(gs_loops *loops, gs_span span)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (gs_loop_is_outermost(loop) && !loop->name &&
            2 * gs_overlap(loop->span, span) > loop->span.end - loop->span.start)
            gs_loops_discard(loops, i);
    }
}

static void apply_annotations(gs_loops *loops, const gs_sequence *sequences, const gs_model *model)
{
    gs_annotated *annotated = gs_loops_annotated(sequences, model);
    for (size_t i = 0; i < model->trace->threads.count; i++) {
        gs_annotated *steps = &annotated[i];
        size_t count = steps->loop.iterations.count;
        if (count && steps->profiler_steps)
            discard_within(loops, steps->loop.span);
        if (count >= 2 && (steps->called_steps || !lies_inside_inferred(loops, &steps->loop)))
            adopt(loops, steps->loop);
        else
            gs_loop_free(&steps->loop);
    }
    free(annotated);
}

/* Frames of their own, many to each of the loop's iterations, are not a part of those. */
static bool runs_own_frames(const gs_loops *loops, const gs_loop *loop, uint32_t thread,
                            const gs_model *model)
{
    GS_EACH(other, loops->list) {
        if (!gs_loop_is_outermost(other) || other->thread != thread ||
            other->iterations.count < 3 * loop->iterations.count)
            continue;
        const gs_iteration *typical = &other->iterations.at[other->typical];
        for (uint32_t i = typical->end_call;
             (i = gs_iteration_call_before(model, other, typical, i)) != GS_NONE;) {
            if (other->paced || model->waits[i].kind != GS_WAIT_NONE)
                return true;
        }
    }
    return false;
}

/* A helper works while the loop's thread waits for it, in most iterations. */
static void find_helpers(const gs_loops *loops, gs_loop *loop, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    struct turns {
        size_t count;
        const gs_iteration *latest;
    } *turns = gs_alloc(trace->threads.count, sizeof *turns);
    GS_EACH(iteration, loop->iterations) {
        for (uint32_t i = iteration->end_call;
             (i = gs_iteration_call_before(model, loop, iteration, i)) != GS_NONE;) {
            if (model->handover[i] == GS_NONE)
                continue;
            struct turns *of = &turns[trace->calls.at[model->handover[i]].thread];
            of->count += of->latest != iteration;
            of->latest = iteration;
        }
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        if (thread != loop->thread && 4 * turns[thread].count >= 3 * loop->iterations.count &&
            !runs_own_frames(loops, loop, thread, model))
            GS_PUSH(loop->helpers, thread);
    }
    free(turns);
}

/* Of two threads that take turns, the one that used CUDA first started the other. */
static bool leads(const gs_loop *loop, const gs_loop *other, const gs_sequence *sequences)
{
    if (!loop->name != !other->name)
        return loop->name;
    const gs_sequence *own = &sequences[loop->thread];
    const gs_sequence *others = &sequences[other->thread];
    return !gs_loop_has_thread(other, loop->thread) || !others->steps.count ||
           (own->steps.count && own->steps.at[0].call < others->steps.at[0].call);
}

static void join_threads(gs_loops *loops, const gs_sequence *sequences, const gs_model *model,
                         const gs_loop *chosen)
{
    GS_EACH(loop, loops->list) {
        if (!gs_loop_is_outermost(loop))
            continue;
        find_helpers(loops, loop, model);
        if (loop->helpers.count)
            gs_loop_measure(loop, model);
    }
    GS_EACH(loop, loops->list) {
        for (size_t i = 0; i < loops->list.count && loop->helpers.count; i++) {
            const gs_loop *other = &loops->list.at[i];
            if (gs_loop_is_outermost(other) && other != chosen && other->thread != loop->thread &&
                gs_loop_has_thread(loop, other->thread) && gs_overlap(loop->span, other->span) &&
                (loop == chosen || leads(loop, other, sequences)))
                gs_loops_discard(loops, i);
        }
    }
}

/* Removes the emptied loops and brings `main_loop` to the front. */
static void compact(gs_loops *loops, const gs_loop *main_loop)
{
    gs_loop *old = loops->list.at;
    size_t count = loops->list.count;
    uint32_t *moved = gs_alloc(count, sizeof *moved);
    *loops = (gs_loops){.has_main = main_loop != NULL};
    if (main_loop)
        GS_PUSH(loops->list, *main_loop);
    for (size_t i = 0; i < count; i++) {
        if (&old[i] == main_loop)
            continue;
        moved[i] = old[i].iterations.count ? (uint32_t)loops->list.count : GS_NONE;
        if (old[i].iterations.count)
            GS_PUSH(loops->list, old[i]);
    }
    GS_EACH(loop, loops->list) {
        if (loop->parent != GS_NONE)
            loop->parent = moved[loop->parent];
    }
    free(moved);
    free(old);
}

static int assemble(gs_loops *loops, const gs_sequence *sequences, const gs_model *model,
                    gs_error *error)
{
    gs_loop chosen = {0};
    if (model->settings->loop && gs_loop_of_spec(&chosen, sequences, model, error) < 0)
        return -1;
    for (size_t i = 0; i < model->trace->threads.count; i++)
        gs_loops_infer(loops, &sequences[i]);
    if (model->settings->loop)
        adopt(loops, chosen);
    else
        apply_annotations(loops, sequences, model);

    const gs_loop *main_loop =
        model->settings->loop ? &loops->list.at[loops->list.count - 1] : NULL;
    if (model->trace->threads.count > 1)
        join_threads(loops, sequences, model, main_loop);
    compact(loops, main_loop ? main_loop : gs_loops_choose_main(loops, sequences, model));
    return 0;
}

int gs_loops_find(gs_loops *loops, const gs_model *model, gs_error *error)
{
    *loops = (gs_loops){0};
    gs_sequence *sequences = gs_sequences_build(model);
    int result = assemble(loops, sequences, model, error);
    gs_sequences_free(sequences, model->trace->threads.count);
    return result;
}

void gs_loops_free(gs_loops *loops)
{
    GS_EACH(loop, loops->list)
        gs_loop_free(loop);
    free(loops->list.at);
    *loops = (gs_loops){0};
}
