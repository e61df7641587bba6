#include "analysis/verdict.h"

#include "findings/capacity.h"
#include "findings/finding.h"
#include "model/holes.h"
#include "model/place.h"
#include "model/tracer_cost.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMED_CALLS = 3,
    NAMED_KERNELS = 3
};
#define LEAST_GAIN_FROM_TRACING 0.15
#define MOSTLY_BUSY 0.8
#define MUCH_MOVING 0.2

/* The steady time of the busiest device. */
typedef struct {
    const gs_model *model;
    int64_t length, busy;
    int64_t by_cause[GS_IDLE_CAUSE_COUNT];
    gs_tally calls; /* the share of cuda-call of each function */
} ledger;

static const char *call_label(const gs_model *model, uint32_t call)
{
    gs_api_class class = gs_call_api(model->trace, &model->trace->calls.at[call])->class;
    return class == GS_API_LAUNCH ? "launch" : gs_call_name(model, call);
}

static void enter(const gs_idle_piece *piece, void *context)
{
    ledger *book = context;
    int64_t ns = piece->span.end - piece->span.start;
    book->by_cause[piece->cause] += ns;
    if (piece->cause == GS_IDLE_CUDA_CALL)
        gs_tally_add(&book->calls, (uintptr_t)call_label(book->model, piece->call), piece->call,
                     ns);
}

static ledger keep_ledger(const gs_model *model, gs_span span)
{
    ledger book = {.model = model, .length = span.end - span.start};
    uint32_t busiest = gs_model_busiest_device(model, span);
    if (busiest != GS_NONE) {
        book.busy = gs_spans_overlap(&model->busy[busiest], span);
        gs_idle_visit(model, busiest, span, enter, &book);
    }
    gs_tally_sort(&book.calls);
    return book;
}

static void add_part(gs_analysis *analysis, const char *label, const char *cause, int64_t ns)
{
    if (ns <= 0)
        return;
    GS_EACH(part, analysis->verdict.parts)
        if (strcmp(part->label, label) == 0) {
            part->ns += ns;
            return;
        }
    GS_PUSH(analysis->verdict.parts, (gs_part){gs_arena_copy(&analysis->arena, label), cause, ns});
}

static void list_parts(gs_analysis *analysis, const ledger *book, int64_t iterations)
{
    static const char *const labels[GS_IDLE_CAUSE_COUNT] = {
        "host code", "other calls",   "launch latency", "dependency",   "pacing",
        "start-up",  "other process", "tracing",        "not recorded", "unexplained"};
    /* Time in which the GPU may well have worked comes before the time in which it did not. */
    static const gs_idle_cause order[GS_IDLE_CAUSE_COUNT] = {
        GS_IDLE_MISSING,        GS_IDLE_OTHER_PROCESS, GS_IDLE_HOST_CODE, GS_IDLE_CUDA_CALL,
        GS_IDLE_LAUNCH_LATENCY, GS_IDLE_DEPENDENCY,    GS_IDLE_PACING,    GS_IDLE_STARTUP,
        GS_IDLE_TRACER,         GS_IDLE_UNEXPLAINED};
    add_part(analysis, "GPU work", "busy", book->busy / iterations);
    for (size_t at = 0; at < GS_COUNT(order); at++) {
        gs_idle_cause cause = order[at];
        int64_t rest = book->by_cause[cause];
        for (size_t i = 0;
             cause == GS_IDLE_CUDA_CALL && i < book->calls.entries.count && i < NAMED_CALLS; i++) {
            const gs_tally_entry *entry = &book->calls.entries.at[i];
            add_part(analysis, call_label(book->model, entry->first), gs_idle_cause_name(cause),
                     entry->total / iterations);
            rest -= entry->total;
        }
        add_part(analysis, labels[cause], gs_idle_cause_name(cause), rest / iterations);
    }
}

/* ncu matches a kernel's plain name: no scope, template arguments or parameters. */
static const char *ncu_command(gs_arena *arena, const gs_model *model, const gs_shape_row *shape)
{
    gs_name name = gs_name_function(shape->name);
    const char *scope = strrchr(name.text, ':');
    const char *program = gs_trace_meta(model->trace, "program");
    return gs_arena_print(arena, "ncu --set full --kernel-name %s --launch-count 1 %s ARGUMENTS",
                          gs_text_shell_word(arena, scope ? scope + 1 : name.text),
                          program && *program ? gs_text_shell_word(arena, program) : "PROGRAM");
}

static void name_top_kernels(gs_analysis *analysis, const gs_model *model, gs_span span)
{
    const gs_trace *trace = model->trace;
    gs_arena *arena = &analysis->arena;
    gs_tally shapes = gs_kernels_tally(model, span);
    gs_tally names = {0};
    int64_t total = 0;
    GS_EACH(entry, shapes.entries) {
        gs_name name = gs_shape_text(gs_op_shape(trace, &trace->ops.at[entry->first]));
        gs_tally_add(&names, gs_hash_text(0, name.text), entry->first, entry->total);
        total = gs_add(total, entry->total);
    }
    gs_tally_sort(&names);
    const char *list = NULL;
    for (size_t i = 0; i < names.entries.count && i < NAMED_KERNELS; i++) {
        const gs_op *op = &trace->ops.at[names.entries.at[i].first];
        const gs_shape_row *shape = gs_op_shape(trace, op);
        double share = gs_share(names.entries.at[i].total, total);
        if (i > 0 && share < 0.05)
            break;
        list = gs_arena_print(arena, "%s%s%s (%.0f%%)", list ? list : "", list ? ", " : "",
                              gs_shape_text(shape).text, 100 * share);
        if (i > 0)
            continue;
        analysis->verdict.ncu = ncu_command(arena, model, shape);
        gs_facts_add(&analysis->verdict.facts, arena, "kernel", "%s", gs_shape_text(shape).text);
        gs_facts_capacity(&analysis->verdict.facts, arena,
                          &trace->devices.at[gs_op_device(trace, op)], shape);
    }
    if (list)
        gs_facts_add(&analysis->verdict.facts, arena, "kernels", "%s", list);
    gs_tally_free(&names);
    gs_tally_free(&shapes);
}

/* Where much of the GPU's work is no kernel, ncu is not the whole answer. */
static void add_moving_share(gs_analysis *analysis, const ledger *book, gs_span span)
{
    const gs_trace *trace = book->model->trace;
    int64_t computing = 0;
    int64_t moving = 0;
    for (uint32_t i = gs_trace_find_op(trace, span.start);
         i < trace->ops.count && trace->ops.at[i].start < span.end; i++) {
        const gs_op *op = &trace->ops.at[i];
        int64_t kind = gs_op_shape(trace, op)->kind;
        int64_t *sum = kind == GS_OP_COPY || kind == GS_OP_MEMSET ? &moving : &computing;
        *sum = gs_add(*sum, op->end - op->start);
    }
    /* Those that run beside kernels take no time of their own. */
    double share = gs_share(gs_min(moving, book->busy - computing), book->busy);
    if (share >= MUCH_MOVING)
        gs_facts_percent(&analysis->verdict.facts, &analysis->arena, "moving", share);
}

static int64_t waiting_for_gpus(const ledger *book)
{
    return book->model->trace->devices.count > 1 ? book->by_cause[GS_IDLE_DEPENDENCY] : 0;
}

static gs_verdict_kind choose_kind(const gs_model *model, const ledger *book, const gs_bound *bound,
                                   double idle_share)
{
    const gs_loop *loop = gs_model_main_loop(model);
    if (loop && loop->paced)
        return GS_VERDICT_PACED;
    if (2 * book->by_cause[GS_IDLE_STARTUP] >
        book->length - book->by_cause[GS_IDLE_MISSING] - book->by_cause[GS_IDLE_TRACER])
        return GS_VERDICT_STARTUP_BOUND;
    if (bound && bound->kind == GS_BOUND_BY_COPIES)
        return GS_VERDICT_TRANSFER_BOUND;
    /* The replay lacks work that was launched before the window. And the host is not to blame for
     * start-up, or for a wait for another GPU. */
    int64_t excused = book->by_cause[GS_IDLE_STARTUP] + waiting_for_gpus(book);
    bool gpu = (bound && bound->kind == GS_BOUND_BY_KERNELS) || 1 - idle_share >= MOSTLY_BUSY ||
               gs_share(book->busy, book->length - excused) >= MOSTLY_BUSY;
    return gpu && book->busy > 0 ? GS_VERDICT_GPU_BOUND : GS_VERDICT_HOST_BOUND;
}

/* A mostly busy GPU is not the limit while a fix on the host still gains a tenth. */
static gs_verdict_kind agree_with_first_finding(const gs_analysis *analysis, gs_verdict_kind kind)
{
    const gs_finding *first = analysis->findings.count ? analysis->findings.at : NULL;
    if (kind != GS_VERDICT_GPU_BOUND || !first || first->speedup.expected < 1.1 ||
        strcmp(first->rule, "no-overlap") == 0)
        return kind;
    if (!first->together && (first->speedup.whole_window || strcmp(first->rule, "idle-gap") != 0))
        return kind;
    bool moves_data =
        strcmp(first->rule, "pageable-copy") == 0 || strcmp(first->rule, "managed-migration") == 0;
    return moves_data ? GS_VERDICT_TRANSFER_BOUND : GS_VERDICT_HOST_BOUND;
}

/* Whether the time that is missing lies within the work that is judged, not between parts of it. */
static bool lacks_own_work(const gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    if (!loop)
        return !model->trace->holes.count &&
               gs_unmatched_between(model, model->first_call, model->end_call);
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    return gs_unmatched_between(model, typical->first_call, typical->end_call);
}

static const char *choose_wording(const gs_analysis *analysis, const ledger *book)
{
    static const char *const keys[] = {"verdict.gpu-bound", "verdict.host-bound",
                                       "verdict.transfer-bound", "verdict.startup-bound",
                                       "verdict.paced"};
    bool fixable = analysis->findings.count && analysis->findings.at->speedup.known;
    if (book->busy == 0)
        return book->model->trace->ops.count ? "verdict.no-work" : "verdict.no-gpu-times";
    if (gs_trace_meta_number(book->model->trace, "device_launch", 0) == 1 &&
        4 * book->by_cause[GS_IDLE_MISSING] > book->length)
        return "verdict.device-launch";
    if (4 * book->by_cause[GS_IDLE_MISSING] > book->length && lacks_own_work(book->model))
        return "verdict.unmatched";
    if (2 * book->by_cause[GS_IDLE_UNEXPLAINED] > book->length)
        return "verdict.unexplained";
    if (analysis->verdict.kind == GS_VERDICT_GPU_BOUND && !fixable)
        return "verdict.nothing-to-fix";
    return keys[analysis->verdict.kind];
}

/* What is replayed may be a busier stretch than the loop as a whole, which took `length`. In the
 * rest the same part of the tracer's cost is taken to be on the critical path. */
static double replayed_slowdown(const gs_replay_summary *replay, const gs_model *model,
                                int64_t length)
{
    const gs_loop *loop = gs_model_main_loop(model);
    double replayed = gs_share(replay->replayed, replay->untraced);
    if (!loop || loop->paced || replay->traced >= length / 2)
        return replayed;
    double part = gs_tracer_cost_of_calls(model, replay->first_call, replay->end_call);
    double whole =
        gs_tracer_cost_of_calls(model, loop->iterations.at[loop->warm_up].first_call,
                                loop->iterations.at[loop->iterations.count - 1].end_call);
    double added = (double)(replay->replayed - replay->untraced) * whole / fmax(part, 1);
    return fmin(replayed, (double)length / fmax((double)length - added, 1));
}

/* A replay keeps the recorded pace of threads that start late or run beside the loop, and so misses
 * what tracing cost them. The time that the GPU idled for the tracer shows it. Tracing can also
 * change how threads take turns on the GPU, but a small gain is the replay's error. */
static double slowdown_of(const gs_replay_summary *replay, const gs_model *model,
                          const ledger *book)
{
    int64_t length =
        book->length - book->by_cause[GS_IDLE_PACING] - book->by_cause[GS_IDLE_MISSING];
    double replayed = replayed_slowdown(replay, model, length);
    gs_span span = gs_steady_span(model);
    int64_t ops =
        gs_trace_find_op(model->trace, span.end) - gs_trace_find_op(model->trace, span.start);
    int64_t gpu_needs = book->busy + ops * gs_max(0, model->costs.stream_gap);
    double idled = gs_share(length, gs_max(length - book->by_cause[GS_IDLE_TRACER], gpu_needs));
    return replayed < 1 - LEAST_GAIN_FROM_TRACING ? replayed : fmax(fmax(replayed, idled), 1);
}

void gs_verdict_reach(gs_analysis *analysis, const gs_model *model, const gs_bound *bound)
{
    const gs_loop *loop = gs_model_main_loop(model);
    gs_verdict *verdict = &analysis->verdict;
    gs_arena *arena = &analysis->arena;
    gs_span span = gs_steady_span(model);
    ledger book = keep_ledger(model, span);
    int64_t iterations = loop ? (int64_t)(loop->iterations.count - loop->warm_up) : 1;
    /* Time whose records are missing, or that was another process's turn, is not idle time. */
    int64_t judged = book.length - book.by_cause[GS_IDLE_PACING] - book.by_cause[GS_IDLE_MISSING] -
                     book.by_cause[GS_IDLE_OTHER_PROCESS];
    verdict->idle_share = book.busy ? gs_share(judged - book.busy, judged) : 0;
    /* In a window, the work that the loop first waits for may be its own earlier iterations. */
    if (loop)
        verdict->startup = model->window.start
                               ? loop->iterations.at[loop->warm_up].start - model->window.start
                               : span.start;
    if (analysis->replay.known)
        verdict->tracing_added = slowdown_of(&analysis->replay, model, &book) - 1;
    verdict->kind =
        agree_with_first_finding(analysis, choose_kind(model, &book, bound, verdict->idle_share));
    verdict->text.key = choose_wording(analysis, &book);
    if (book.busy)
        list_parts(analysis, &book, iterations);

    gs_facts *facts = &verdict->facts;
    gs_facts_percent(facts, arena, "idle", verdict->idle_share);
    gs_facts_percent(facts, arena, "busy", 1 - verdict->idle_share);
    gs_facts_percent(facts, arena, "missing",
                     gs_share(book.by_cause[GS_IDLE_MISSING], book.length));
    gs_facts_time(facts, arena, "startup", book.by_cause[GS_IDLE_STARTUP]);
    if (5 * waiting_for_gpus(&book) > book.length)
        gs_facts_percent(facts, arena, "for_gpus", gs_share(waiting_for_gpus(&book), book.length));
    if (bound)
        gs_facts_percent(facts, arena, "copying", bound->copying);
    if (loop && analysis->loops.count) {
        const gs_loop_summary *main_loop = analysis->loops.at;
        gs_facts_count(facts, arena, "iterations", main_loop->iterations);
        gs_facts_time(facts, arena, "period",
                      loop->paced
                          ? main_loop->period.p50
                          : (book.length - gs_spans_overlap(&model->holes, span)) / iterations);
        gs_facts_time(facts, arena, "latency", main_loop->latency.p50);
    } else {
        gs_facts_time(facts, arena, "length", book.length);
    }
    if (gs_trace_meta_number(model->trace, "light", 0))
        gs_facts_flag(facts, "light");
    if (verdict->kind == GS_VERDICT_GPU_BOUND) {
        name_top_kernels(analysis, model, span);
        add_moving_share(analysis, &book, span);
    }
    gs_tally_free(&book.calls);
}
