#include "analysis/ledger.h"

#include "analysis/limit.h"
#include "model/idle.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMED_CALLS = 3
};

static const char *call_label(const gs_model *model, uint32_t call)
{
    gs_api_class class = gs_call_api(model->trace, &model->trace->calls.at[call])->class;
    return class == GS_API_LAUNCH ? "launch" : gs_call_name(model, call);
}

static void enter(const gs_idle_piece *piece, void *context)
{
    gs_ledger *book = context;
    int64_t ns = piece->span.end - piece->span.start;
    book->by_cause[piece->cause] += ns;
    if (piece->cause == GS_IDLE_DEPENDENCY)
        book->by_hold[piece->hold] += ns;
    if (piece->cause == GS_IDLE_CUDA_CALL)
        gs_tally_add(&book->calls, (uintptr_t)call_label(book->subject->model, piece->call),
                     piece->call, ns);
}

gs_ledger gs_ledger_keep(const gs_subject *subject)
{
    const gs_model *model = subject->model;
    gs_ledger book = {.subject = subject,
                      .length = gs_subject_length(subject),
                      .device = gs_model_busiest_device(model, subject->span)};
    if (book.device == GS_NONE)
        return book;
    book.busy = gs_spans_overlap(&model->busy[book.device], subject->span);
    gs_idle_visit(model, book.device, subject->span, enter, &book);
    gs_tally_sort(&book.calls);

    int64_t total = book.busy;
    for (gs_idle_cause cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        total += book.by_cause[cause];
    assert(total == book.length);
    return book;
}

void gs_ledger_free(gs_ledger *book)
{
    gs_tally_free(&book->calls);
}

typedef struct {
    gs_parts parts;
    gs_arena *arena;
    int64_t iterations;
} part_list;

/* Returns `ns`. */
static int64_t add_part(part_list *list, const char *label, const char *cause, int64_t ns)
{
    int64_t each = ns / list->iterations;
    GS_EACH(part, list->parts) {
        if (strcmp(part->label, label) == 0) {
            part->ns += each;
            return ns;
        }
    }
    if (each > 0)
        GS_PUSH(list->parts, (gs_part){gs_arena_copy(list->arena, label), cause, each});
    return ns;
}

/* Returns the time of the parts of a cause that have names of their own. */
static int64_t add_named_parts(part_list *list, const gs_ledger *book, gs_idle_cause cause)
{
    const char *name = gs_idle_cause_name(cause);
    int64_t ns = 0;
    for (size_t i = 0;
         cause == GS_IDLE_CUDA_CALL && i < book->calls.entries.count && i < NAMED_CALLS; i++) {
        const gs_tally_entry *entry = &book->calls.entries.at[i];
        ns += add_part(list, call_label(book->subject->model, entry->first), name, entry->total);
    }
    for (gs_hold_kind hold = GS_HOLD_SEMAPHORE; cause == GS_IDLE_DEPENDENCY && hold < GS_HOLD_KINDS;
         hold++)
        ns += add_part(list, gs_path_kind_label(gs_path_kind_of_hold(hold)), name,
                       book->by_hold[hold]);
    return ns;
}

gs_parts gs_ledger_parts(const gs_ledger *book, gs_arena *arena)
{
    static const char *const labels[GS_IDLE_CAUSE_COUNT] = {
        "host code", "other calls",   "launch latency", "dependency",   "pacing",
        "start-up",  "other process", "tracing",        "not recorded", "unexplained"};
    /* Time in which the GPU may well have worked comes before the time in which it did not. */
    static const gs_idle_cause order[GS_IDLE_CAUSE_COUNT] = {
        GS_IDLE_MISSING,        GS_IDLE_OTHER_PROCESS, GS_IDLE_HOST_CODE, GS_IDLE_CUDA_CALL,
        GS_IDLE_LAUNCH_LATENCY, GS_IDLE_DEPENDENCY,    GS_IDLE_PACING,    GS_IDLE_STARTUP,
        GS_IDLE_TRACER,         GS_IDLE_UNEXPLAINED};
    part_list list = {.arena = arena, .iterations = gs_subject_iterations(book->subject)};
    add_part(&list, "GPU work", "busy", book->busy);
    for (size_t at = 0; at < GS_COUNT(order); at++) {
        gs_idle_cause cause = order[at];
        int64_t rest = book->by_cause[cause] - add_named_parts(&list, book, cause);
        add_part(&list, labels[cause], gs_idle_cause_name(cause), rest);
    }
    return list.parts;
}

/* Where computation and copies or collectives run at once, the time belongs to the longer. */
static void divide_busy_time(gs_path_times *times, const gs_ledger *book)
{
    const gs_trace *trace = book->subject->model->trace;
    gs_span span = book->subject->span;
    gs_path_kind *kinds = gs_alloc(trace->shapes.count, sizeof *kinds);
    for (size_t i = 0; i < trace->shapes.count; i++)
        kinds[i] = gs_path_kind_of_shape(&trace->shapes.at[i]);
    gs_path_times reached = {0};
    for (uint32_t i = gs_trace_find_op(trace, span.start);
         i < trace->ops.count && trace->ops.at[i].start < span.end; i++) {
        const gs_op *op = &trace->ops.at[i];
        gs_path_kind kind = kinds[op->shape];
        if (gs_op_device(trace, op) != book->device || op->end <= reached.of[kind])
            continue;
        times->of[kind] +=
            gs_overlap((gs_span){gs_max(op->start, reached.of[kind]), op->end}, span);
        reached.of[kind] = op->end;
    }
    free(kinds);
    int64_t moving = times->of[GS_PATH_TRANSFER] + times->of[GS_PATH_COMMUNICATION];
    if (moving > times->of[GS_PATH_COMPUTE])
        times->of[GS_PATH_COMPUTE] = gs_max(0, book->busy - moving);
    else
        *times = (gs_path_times){.of[GS_PATH_COMPUTE] = book->busy};
}

gs_path_times gs_ledger_times(const gs_ledger *book)
{
    gs_path_times times = {0};
    divide_busy_time(&times, book);
    times.of[GS_PATH_HOST_CODE] = book->by_cause[GS_IDLE_HOST_CODE];
    times.of[GS_PATH_CALL] = book->by_cause[GS_IDLE_CUDA_CALL];
    times.of[GS_PATH_LAUNCH_LATENCY] = book->by_cause[GS_IDLE_LAUNCH_LATENCY];
    times.of[GS_PATH_FIRST_USE] = book->by_cause[GS_IDLE_STARTUP];
    times.of[GS_PATH_OTHER_PROCESS] = book->by_cause[GS_IDLE_OTHER_PROCESS];
    times.of[GS_PATH_UNEXPLAINED] = book->by_cause[GS_IDLE_UNEXPLAINED];
    for (gs_hold_kind hold = 0; hold < GS_HOLD_KINDS; hold++)
        times.of[gs_path_kind_of_hold(hold)] += book->by_hold[hold];
    return times;
}
