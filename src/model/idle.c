/* A gap ends with some operation. Until that was launched, the gap belongs to whatever its
 * launching thread was doing; after that, to the launch's latency or a dependency. */
#include "model/idle.h"

#include "model/order.h"
#include "model/tracer_cost.h"

#include <stdlib.h>

/* The longest that a launched operation takes to start on an idle GPU. */
#define LONGEST_LATENCY (30 * GS_US)
/* The longest that a sync takes to notice that its work has ended, even by waking from sleep. */
#define LONGEST_WAKE (150 * GS_US)
#define LONGEST_SWITCH (300 * GS_US)

const char *gs_idle_cause_name(gs_idle_cause cause)
{
    static const char *const names[GS_IDLE_CAUSE_COUNT] = {
        "host-code", "cuda-call",     "launch-latency", "dependency", "pacing",
        "startup",   "other-process", "tracer",         "missing",    "unexplained"};
    return names[cause];
}

typedef struct {
    const gs_model *model;
    uint32_t device;
    gs_idle_visitor *visit;
    void *context;
    int64_t now, end;      /* what is left of the gap */
    int64_t lag;           /* by which the host's doings show on the GPU */
    int64_t steady_start;  /* all before it is start-up */
    gs_idle_cause unknown; /* of time in which something unseen held the GPU's work up */
    gs_indexes chain;
} cursor;

/* Time that belongs to one cause whatever else went on. Earlier ones win. */
typedef struct {
    const gs_spans *spans;
    gs_idle_cause cause;
} overlay;

static void emit_under(cursor *c, gs_idle_piece piece, const overlay *overlays, size_t count)
{
    while (piece.span.start < piece.span.end) {
        gs_idle_piece part = piece;
        for (size_t i = 0; i < count; i++) {
            const gs_spans *spans = overlays[i].spans;
            size_t at = spans && spans->count ? gs_spans_find(spans, part.span.start) : 0;
            if (!spans || at == spans->count)
                continue;
            if (spans->at[at].start <= part.span.start) {
                part.cause = overlays[i].cause;
                part.span.end = gs_min(part.span.end, spans->at[at].end);
                break;
            }
            part.span.end = gs_min(part.span.end, spans->at[at].start);
        }
        c->visit(&part, c->context);
        piece.span.start = part.span.end;
    }
}

/* Gives the gap up to `until` a cause. */
static void advance(cursor *c, int64_t until, gs_idle_cause cause, uint32_t call)
{
    until = gs_min(until + c->lag, c->end);
    if (until <= c->now)
        return;
    const gs_model *model = c->model;
    uint32_t thread = call == GS_NONE ? GS_NONE : model->trace->calls.at[call].thread;
    gs_span before_loop = {0, c->steady_start};
    gs_spans startup = {&before_loop, 1, 1};
    const overlay overlays[] = {
        {&model->holes, GS_IDLE_MISSING},
        {model->foreign ? &model->foreign[c->device] : NULL, GS_IDLE_OTHER_PROCESS},
        {thread == GS_NONE ? NULL : &model->tracer[thread], GS_IDLE_TRACER},
        {thread == GS_NONE ? NULL : &model->first_use[thread], GS_IDLE_STARTUP},
        {cause == GS_IDLE_MISSING ? NULL : &startup, GS_IDLE_STARTUP},
    };
    emit_under(c, (gs_idle_piece){{c->now, until}, cause, call}, overlays, GS_COUNT(overlays));
    c->now = until;
}

static void explain_host_time(cursor *c, uint32_t index, gs_tracer_cost tracer)
{
    const gs_model *model = c->model;
    int64_t start = model->trace->calls.at[index].start;
    uint32_t before = model->previous[index];
    if (start + c->lag <= c->now)
        return;
    if (gs_model_is_paced_start(model, index)) {
        advance(c, start, GS_IDLE_PACING, index);
    } else if (before != GS_NONE && model->waits[before].kind == GS_WAIT_SPIN) {
        advance(c, start, GS_IDLE_CUDA_CALL, index);
    } else {
        advance(c, start - tracer.before, GS_IDLE_HOST_CODE, index);
        advance(c, start, GS_IDLE_TRACER, index);
    }
}

static void explain_call(cursor *c, uint32_t index)
{
    const gs_model *model = c->model;
    const gs_call *call = &model->trace->calls.at[index];
    const gs_wait *wait = &model->waits[index];
    gs_tracer_cost tracer = gs_tracer_cost_of_call(model, index);
    explain_host_time(c, index, tracer);
    int64_t waited = call->start;
    if (wait->op != GS_NONE) {
        /* What it waited for had yet to start, or ran on another device. */
        bool here = gs_op_device(model->trace, &model->trace->ops.at[wait->op]) == c->device;
        waited += wait->ns;
        advance(c, waited, here ? GS_IDLE_CUDA_CALL : GS_IDLE_DEPENDENCY, index);
    }
    if (gs_api_is_sync(gs_call_api(model->trace, call))) {
        int64_t wake = c->unknown == GS_IDLE_MISSING ? LONGEST_LATENCY / 3 : LONGEST_WAKE;
        if (call->end - waited > wake)
            advance(c, call->end - wake, c->unknown, index);
    }
    advance(c, call->end - tracer.inside, GS_IDLE_CUDA_CALL, index);
    advance(c, call->end, GS_IDLE_TRACER, index);
}

/* Follows the calls that led up to `last`, from the one that the gap began in. */
static void explain_thread(cursor *c, uint32_t last)
{
    const gs_call *calls = c->model->trace->calls.at;
    c->chain.count = 0;
    for (uint32_t call = last; call != GS_NONE && calls[call].end + c->lag > c->now;
         call = gs_model_predecessor(c->model, call))
        GS_PUSH(c->chain, call);
    while (c->chain.count && c->now < c->end)
        explain_call(c, c->chain.at[--c->chain.count]);
}

/* While launches follow each other with no wait, each one's latency passes behind the work before
 * it. The gap then mirrors what the host did one latency earlier, and that is its cause. */
static int64_t pipeline_lag(const cursor *c, const gs_op *op)
{
    const gs_model *model = c->model;
    const gs_call *calls = model->trace->calls.at;
    int64_t dispatch = model->costs.stream_gap + model->costs.tracer_gap + GS_US / 2;
    if (op->call == GS_NONE || c->end - c->now <= dispatch || gs_model_submission(model, op->call))
        return 0;
    int64_t lag = op->start - calls[op->call].end;
    if (lag <= 0 || lag > LONGEST_LATENCY / 2)
        return 0;
    for (uint32_t call = op->call; call != GS_NONE; call = gs_model_predecessor(model, call)) {
        if (calls[call].end + lag <= c->now)
            return lag;
        if (model->waits[call].kind != GS_WAIT_NONE || gs_model_is_paced_start(model, call))
            break;
    }
    return 0;
}

static bool follows_host_function(const gs_model *model, uint32_t call)
{
    for (int back = 0; back < 4 && call != GS_NONE; back++, call = model->previous[call])
        if (gs_call_api(model->trace, &model->trace->calls.at[call])->class == GS_API_HOST_FUNCTION)
            return true;
    return false;
}

static void explain_launched(cursor *c, uint32_t index)
{
    const gs_model *model = c->model;
    const gs_op *op = &model->trace->ops.at[index];
    uint32_t blocker = model->blocker[index];
    if (blocker != GS_NONE &&
        gs_op_device(model->trace, &model->trace->ops.at[blocker]) != c->device)
        advance(c, model->trace->ops.at[blocker].end, GS_IDLE_DEPENDENCY, op->call);
    const gs_submission *submission = gs_model_submission(model, op->call);
    if (submission)
        advance(c, submission->submitted, GS_IDLE_LAUNCH_LATENCY, op->call);
    /* The GPU takes a while to switch from one process to another. */
    if (op->call != GS_NONE) {
        int64_t since = model->trace->calls.at[op->call].start - LONGEST_SWITCH;
        int64_t freed = gs_model_foreign_until(model, op, since);
        if (freed > since)
            advance(c, gs_min(freed + LONGEST_SWITCH, op->start - LONGEST_LATENCY / 6),
                    GS_IDLE_OTHER_PROCESS, op->call);
    }
    int64_t latency = c->unknown == GS_IDLE_MISSING ? LONGEST_LATENCY / 6 : LONGEST_LATENCY;
    advance(c, op->start - latency - model->tolerance,
            follows_host_function(model, op->call) ? GS_IDLE_DEPENDENCY : c->unknown, op->call);
    advance(c, c->end, GS_IDLE_LAUNCH_LATENCY, op->call);
}

/* With no launch to go by, the thread that made the next call, or else the last, tells. */
static void explain_tail(cursor *c)
{
    const gs_trace *trace = c->model->trace;
    if (trace->calls.count)
        explain_thread(c, (uint32_t)gs_min(gs_trace_find_call(trace, c->end),
                                           (int64_t)trace->calls.count - 1));
    advance(c, c->end, trace->calls.count ? GS_IDLE_HOST_CODE : GS_IDLE_UNEXPLAINED, GS_NONE);
}

void gs_idle_visit(const gs_model *model, uint32_t device, gs_span span, gs_idle_visitor *visit,
                   void *context)
{
    const gs_trace *trace = model->trace;
    const gs_spans *busy = &model->busy[device];
    const gs_loop *loop = gs_model_main_loop(model);
    bool device_launch = gs_trace_meta_number(trace, "device_launch", 0) == 1;
    cursor c = {.model = model,
                .device = device,
                .visit = visit,
                .context = context,
                .now = span.start,
                .steady_start = loop ? loop->iterations.at[loop->warm_up].start : 0,
                .unknown = device_launch ? GS_IDLE_MISSING : GS_IDLE_UNEXPLAINED};
    uint32_t op = gs_trace_find_op(trace, span.start);
    for (size_t next = gs_spans_find(busy, span.start); next < busy->count && c.now < span.end;
         next++) {
        c.end = gs_min(busy->at[next].start, span.end);
        if (c.end > c.now) {
            while (trace->ops.at[op].start < busy->at[next].start ||
                   gs_op_device(trace, &trace->ops.at[op]) != device)
                op++;
            if (gs_op_is_migration(trace, &trace->ops.at[op]))
                explain_tail(&c);
            c.lag = pipeline_lag(&c, &trace->ops.at[op]);
            explain_thread(&c, trace->ops.at[op].call);
            c.lag = 0;
            explain_launched(&c, op);
        }
        c.now = busy->at[next].end;
    }
    c.end = span.end;
    if (c.now < c.end)
        explain_tail(&c);
    free(c.chain.at);
}
