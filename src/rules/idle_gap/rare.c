/* idle-gap, for long pauses that are too rare to be in the iterations that are replayed, such as a
 * checkpoint or the start of an epoch. */
#include "findings/finding.h"
#include "findings/rule.h"
#include "replay/slice.h"
#include "rules/idle_gap/describe.h"

#include <stdlib.h>

#define SHORTEST_PAUSE GS_MS
/* The least share of the loop's time that is worth telling. */
#define LEAST_SHARE 0.05
#define NOISE 0.05

typedef struct {
    uint64_t key;
    uint32_t call; /* that ends it */
    int64_t idle;
} rare_pause;

typedef struct {
    const gs_model *model;
    int64_t shortest;
    GS_LIST(rare_pause) pauses;
} survey;

static void note_pause(const gs_idle_piece *piece, void *context)
{
    survey *s = context;
    const gs_model *model = s->model;
    int64_t idle = piece->span.end - piece->span.start;
    if (piece->cause != GS_IDLE_HOST_CODE || piece->call == GS_NONE || idle < s->shortest ||
        model->previous[piece->call] == GS_NONE)
        return;
    uint32_t before = gs_model_predecessor(model, piece->call);
    uint64_t key = gs_hash_mix(gs_hash_mix(0, gs_model_site(model, piece->call)->line_id),
                               gs_model_site(model, before)->line_id);
    GS_PUSH(s->pauses,
            (rare_pause){gs_hash_mix(key, model->trace->calls.at[before].api), piece->call, idle});
}

static gs_speedup ceiling_without(const gs_analysis *analysis, const gs_loop *loop, int64_t length,
                                  int64_t idle)
{
    int64_t iterations = (int64_t)(loop->iterations.count - loop->warm_up);
    double untraced =
        analysis->replay.known ? gs_share(analysis->replay.untraced, analysis->replay.replayed) : 1;
    int64_t after = gs_max(1, gs_scale(length - idle, untraced));
    double expected = gs_share(after + idle, after);
    return (gs_speedup){.known = true,
                        .ceiling = true,
                        .low = expected / (1 + NOISE),
                        .expected = expected,
                        .high = expected * (1 + NOISE),
                        .before = (after + idle) / iterations,
                        .after = after / iterations};
}

static gs_finding describe(gs_analysis *analysis, const survey *s, const gs_tally_entry *cause)
{
    const gs_model *model = s->model;
    const rare_pause *first = &s->pauses.at[cause->first];
    gs_finding finding = {.rule = "idle-gap", .count = cause->count, .saved = cause->total};
    gs_spans gaps = {0};
    GS_EACH(each, s->pauses) {
        if (each->key != first->key)
            continue;
        gs_span gap = gs_model_gap(model, each->call);
        GS_PUSH(gaps, gap);
        finding.affected = gs_add(finding.affected, gap.end - gap.start);
    }
    gs_finding_place(&finding, &analysis->arena, model, first->call);
    gs_finding_word(&finding, &analysis->arena, "idle-gap", true);
    gs_facts_time(&finding.facts, &analysis->arena, "each", finding.affected / cause->count);
    gs_facts_time(&finding.facts, &analysis->arena, "idle", cause->total);
    gs_gaps_describe(&finding, &analysis->arena, model, first->call, &gaps);
    finding.title.key = "idle-gap.rare.title";
    free(gaps.at);
    return finding;
}

/* The causes of pauses in the replayed iterations have had their figure. */
static bool is_replayed(const survey *s, const gs_slice *slice, uint64_t key)
{
    GS_EACH(each, s->pauses)
        if (each->key == key && each->call > slice->first_call && each->call < slice->end_call)
            return true;
    return false;
}

void gs_idle_gap_observe(gs_analysis *analysis, const gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    if (!loop || loop->paced || model->trace->devices.count == 0)
        return;
    gs_slice slice = gs_slice_of_loop(model, loop);
    if (slice.weight <= 1)
        return;
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    survey s = {.model = model,
                .shortest = gs_max(SHORTEST_PAUSE, 2 * gs_max(typical->period, typical->gpu_time))};
    gs_idle_visit(model, gs_model_busiest_device(model, loop->steady), loop->steady, note_pause,
                  &s);
    gs_tally causes = {0};
    GS_EACH(each, s.pauses)
        gs_tally_add(&causes, each->key, (uint32_t)(each - s.pauses.at), each->idle);
    int64_t length =
        loop->steady.end - loop->steady.start - gs_spans_overlap(&model->holes, loop->steady);
    /* One pause alone may be the set-up between a warm-up and the loop; in the loop it is jitter.
     */
    GS_EACH(cause, causes.entries) {
        if (cause->count < 2 || gs_share(cause->total, length) < LEAST_SHARE ||
            is_replayed(&s, &slice, s.pauses.at[cause->first].key))
            continue;
        gs_finding finding = describe(analysis, &s, cause);
        finding.speedup = ceiling_without(analysis, loop, length, cause->total);
        GS_PUSH(analysis->findings, finding);
    }
    gs_tally_free(&causes);
    free(s.pauses.at);
}
