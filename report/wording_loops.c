#include "report/wording.h"

#include "model/place.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CLEARLY_LONGER 1.05

const char *gs_wording_loop(gs_arena *arena, const gs_analysis *analysis,
                            const gs_loop_summary *loop)
{
    const char *text = loop->parent >= 0 ? "Inner loop" : "Loop";
    if (loop == analysis->loops.at && analysis->has_main_loop)
        text = "Main loop";
    if (loop->name)
        text = gs_arena_print(arena, "%s \"%s\"", text, loop->name);
    else if (gs_place_known(&loop->place) && loop->endpoints.count < 2)
        text = gs_wording_join(arena, text, " at ", gs_place_text(&loop->place).text);
    if (loop->workers > 1)
        text = gs_arena_print(arena, "%s on %s threads", text, gs_count_text(loop->workers).text);
    else if (loop->thread != analysis->loops.at->thread)
        text = gs_arena_print(arena, "%s on thread %" PRId64, text, loop->thread);
    if (loop->processes > 1)
        text =
            gs_arena_print(arena, "%s in %s processes", text, gs_count_text(loop->processes).text);
    text = gs_wording_join(arena, text, ": ",
                           gs_wording_count(arena, loop->iterations, gs_wording_noun(loop)));
    if (loop->paced && !loop->serves)
        text = gs_wording_join(arena, text,
                               loop->workers > 1 ? ", on each thread one every " : ", one every ",
                               gs_time_text(loop->period.p50).text);
    return text;
}

bool gs_wording_enqueues(const gs_loop_summary *loop)
{
    return loop->pace.p50 > gs_scale(loop->time.p50, CLEARLY_LONGER);
}

const char *gs_wording_graphs(gs_arena *arena, const gs_analysis *analysis)
{
    const gs_loop_summary *loop = analysis->loops.at;
    if (!analysis->has_main_loop || loop->graph_time == 0)
        return "The program ran graphs. " GS_WORDING_GRAPH_NODES;
    double share = gs_share(gs_min(loop->graph_time, loop->gpu_time), loop->gpu_time);
    return gs_arena_print(arena, "Graphs hold %s of the main loop's GPU time. %s",
                          gs_percent_text(share).text, GS_WORDING_GRAPH_NODES);
}

const char *gs_wording_misses(gs_arena *arena, const gs_analysis *analysis)
{
    int64_t misses = 0, iterations = 0;
    GS_EACH(loop, analysis->loops) {
        if (analysis->has_main_loop ? loop != analysis->loops.at : loop->parent >= 0)
            continue;
        misses = gs_add(misses, loop->deadline_misses);
        iterations = gs_add(iterations, loop->iterations);
    }
    if (analysis->deadline <= 0 || iterations == 0)
        return NULL;
    return gs_arena_print(arena, "%s of %s missed the deadline of %s.",
                          misses ? gs_count_text(misses).text : "None",
                          gs_wording_count(arena, iterations, gs_wording_noun(analysis->loops.at)),
                          gs_time_text(analysis->deadline).text);
}

typedef struct {
    const char *cause;
    int64_t count;
} cause_count;

static int by_count(const void *left, const void *right)
{
    const cause_count *a = left, *b = right;
    return a->count != b->count ? GS_ORDER(b->count, a->count) : strcmp(a->cause, b->cause);
}

static const char *causes_text(gs_arena *arena, const gs_loop_summary *loop)
{
    GS_LIST(cause_count) causes = {0};
    gs_map numbers = {0};
    GS_EACH(slow, loop->slow) {
        uint32_t number = gs_map_number(&numbers, gs_hash_text(0, slow->cause));
        if (number >= causes.count)
            GS_PUSH(causes, (cause_count){slow->cause, 1});
        else
            causes.at[number].count++;
    }
    GS_SORT(causes, by_count);
    const char *text = NULL;
    GS_EACH(cause, causes) {
        text = gs_wording_join(arena, text, ", ", cause->cause);
        if (causes.count > 1)
            text = gs_arena_print(arena, "%s (%s)", text, gs_count_text(cause->count).text);
    }
    gs_map_free(&numbers);
    free(causes.at);
    return text;
}

const char *gs_wording_slow(gs_arena *arena, const gs_analysis *analysis,
                            const gs_loop_summary *loop)
{
    bool deadline =
        analysis->deadline > 0 && (loop == analysis->loops.at || loop->deadline_misses > 0);
    int64_t count = deadline ? loop->deadline_misses : loop->slow_count;
    if (count == 0 && !deadline)
        return loop->serves ? "none was much slower than is usual for its kind" : NULL;
    const char *text = gs_arena_print(arena, "%s of %s", gs_count_text(count).text,
                                      gs_count_text(loop->iterations).text);
    if (deadline)
        text = gs_arena_print(arena, "%s missed the deadline of %s", text,
                              gs_time_text(analysis->deadline).text);
    else
        text = gs_arena_print(arena, "%s %s slow", text, count == 1 ? "was" : "were");
    bool partial = (int64_t)loop->slow.count < loop->slow_count;
    text = gs_wording_join(
        arena, text, partial ? "; cause of the worst: " : "; cause: ", causes_text(arena, loop));
    if (loop->spike_period > 0)
        text = gs_wording_join(arena, text, "; they recur every ",
                               gs_time_text(loop->spike_period).text);
    else if (count >= 3 && loop->processes < 2)
        text = gs_wording_join(arena, text, "; ", "not periodic");
    return text;
}

/* In the reader's time zone, as their logs usually are. */
static const char *clock_text(gs_arena *arena, int64_t origin, int64_t offset)
{
    int64_t ns;
    if (__builtin_add_overflow(origin, offset, &ns) || ns < 0)
        return NULL;
    time_t seconds = (time_t)(ns / GS_SECOND);
    struct tm local;
    char date[64], zone[32];
    if (!localtime_r(&seconds, &local) || !strftime(date, sizeof date, "%F %T", &local) ||
        !strftime(zone, sizeof zone, "%Z", &local))
        return NULL;
    return gs_arena_print(arena, "%s.%03" PRId64 " %s", date, ns % GS_SECOND / GS_MS, zone);
}

const char *gs_wording_slow_one(gs_arena *arena, const gs_analysis *analysis,
                                const gs_loop_summary *loop, const gs_slow_iteration *slow)
{
    const char *text = gs_arena_print(arena, "%s %" PRId64, gs_wording_noun(loop), slow->index);
    text = gs_wording_join(arena, text, " on ", gs_wording_worker(arena, loop, slow));
    text = gs_arena_print(arena, "%s took %s (%s), %s into the trace", text,
                          gs_time_text(slow->duration).text, slow->cause,
                          gs_time_text(slow->start).text);
    const char *clock =
        analysis->wall_clock ? clock_text(arena, analysis->origin, slow->start) : NULL;
    return gs_wording_join(arena, text, ", at ", clock);
}

const char *gs_wording_worst(gs_arena *arena, const gs_analysis *analysis,
                             const gs_loop_summary *loop)
{
    gs_slow_iterations worst = gs_slow_worst(&loop->slow, 1);
    const char *text = worst.count ? gs_wording_slow_one(arena, analysis, loop, worst.at) : NULL;
    free(worst.at);
    return text;
}
