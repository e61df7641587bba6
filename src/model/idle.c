/* A gap ends with some operation. Until that was launched, the gap belongs to whatever its
 * launching thread was doing; after that, to the launch's latency or a dependency. */
#include "model/idle.h"

#include "model/thresholds.h"
#include "model/tracer_cost.h"

#include <stdlib.h>

typedef struct {
    const gs_model *model;
    uint32_t device;
    gs_idle_visitor *visit;
    void *context;
    int64_t now, end; /* what is left of the gap */
    int64_t lag;      /* by which the host's doings show on the GPU */
    gs_spans startup;
    gs_hold_kind hold;     /* of the piece in hand */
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
                part.hold = GS_HOLD_NONE;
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
    const overlay overlays[] = {
        {&model->holes.spans, GS_IDLE_MISSING},
        {model->foreign ? &model->foreign[c->device] : NULL, GS_IDLE_OTHER_PROCESS},
        {thread == GS_NONE ? NULL : &model->tracer[thread], GS_IDLE_TRACER},
        {thread == GS_NONE ? NULL : &model->first_use[thread], GS_IDLE_STARTUP},
        {cause == GS_IDLE_MISSING ? NULL : &c->startup, GS_IDLE_STARTUP},
    };
    emit_under(c, (gs_idle_piece){{c->now, until}, cause, call, c->hold}, overlays,
               GS_COUNT(overlays));
    c->now = until;
}

static void advance_held(cursor *c, int64_t until, gs_hold_kind hold, uint32_t call)
{
    bool named = hold != GS_HOLD_UNEXPLAINED && hold != GS_HOLD_OTHER_PROCESS;
    c->hold = named ? hold : GS_HOLD_NONE;
    advance(c, until, named ? GS_IDLE_DEPENDENCY : c->unknown, call);
    c->hold = GS_HOLD_NONE;
}

/* Beside a main loop that runs free, idle time is waste whatever another thread waits for. */
bool gs_idle_is_pacing(const gs_model *model, uint32_t index)
{
    const gs_loop *main = gs_model_main_loop(model);
    int64_t start = model->trace->calls.at[index].start;
    return gs_loops_pause_before(&model->loops, index) &&
           (!main || gs_loop_is_paced(main) || start < main->span.start || start > main->span.end);
}

static void explain_host_time(cursor *c, uint32_t index, gs_tracer_cost tracer)
{
    const gs_model *model = c->model;
    int64_t start = model->trace->calls.at[index].start;
    uint32_t before = gs_threads_previous(&model->threads, index);
    if (start + c->lag <= c->now)
        return;
    if (gs_idle_is_pacing(model, index)) {
        advance(c, start, GS_IDLE_PACING, index);
    } else if (before != GS_NONE && model->order.waits[before].kind == GS_WAIT_SPIN) {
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
    const gs_wait *wait = &model->order.waits[index];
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
        int64_t wake = c->unknown == GS_IDLE_MISSING ? GS_NEAR_RETURN : GS_LONGEST_WAKE;
        if (call->end - waited > wake)
            advance_held(c, call->end - wake, gs_hold_queued(model, index, GS_NONE).kind, index);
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
    int64_t dispatch = model->costs.stream_gap + model->costs.tracer_gap + GS_CLOCK_GRAIN;
    if (op->call == GS_NONE || c->end - c->now <= dispatch || gs_model_submission(model, op->call))
        return 0;
    int64_t lag = op->start - calls[op->call].end;
    if (lag <= 0 || lag > GS_PIPELINED_LATENCY)
        return 0;
    for (uint32_t call = op->call; call != GS_NONE; call = gs_model_predecessor(model, call)) {
        if (calls[call].end + lag <= c->now)
            return lag;
        if (model->order.waits[call].kind != GS_WAIT_NONE ||
            gs_loops_pause_before(&model->loops, call))
            break;
    }
    return 0;
}

static void explain_launched(cursor *c, uint32_t index)
{
    const gs_model *model = c->model;
    const gs_op *op = &model->trace->ops.at[index];
    uint32_t blocker = model->order.blocker[index];
    if (blocker != GS_NONE &&
        gs_op_device(model->trace, &model->trace->ops.at[blocker]) != c->device)
        advance(c, model->trace->ops.at[blocker].end, GS_IDLE_DEPENDENCY, op->call);
    const gs_submission *submission = gs_model_submission(model, op->call);
    if (submission)
        advance(c, submission->submitted, GS_IDLE_LAUNCH_LATENCY, op->call);
    /* The GPU takes a while to switch from one process to another. */
    if (op->call != GS_NONE) {
        int64_t since = model->trace->calls.at[op->call].start - GS_LONGEST_SWITCH;
        int64_t freed = gs_model_foreign_until(model, op, since);
        if (freed > since)
            advance(c, gs_min(freed + GS_LONGEST_SWITCH, op->start - GS_USUAL_LATENCY),
                    GS_IDLE_OTHER_PROCESS, op->call);
    }
    int64_t latency = c->unknown == GS_IDLE_MISSING ? GS_USUAL_LATENCY : GS_LONGEST_LATENCY;
    int64_t released = op->start - latency - model->order.tolerance;
    if (released > c->now)
        advance_held(c, released,
                     op->call == GS_NONE ? GS_HOLD_UNEXPLAINED
                                         : gs_hold_of_op(model, index, c->now).kind,
                     op->call);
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

/* With no main loop the whole window is judged, and only recorded first uses are start-up. */
static gs_spans find_startup(const gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    gs_spans spans = {0};
    if (!loop)
        return spans;
    if (model->phases.count && model->phases.at->kind == GS_PHASE_STARTUP)
        GS_PUSH(spans, model->phases.at->span);
    if (loop->warm_up)
        GS_PUSH(spans, (gs_span){loop->span.start, loop->iterations.at[loop->warm_up].start});
    gs_spans_merge(&spans);
    return spans;
}

void gs_idle_visit(const gs_model *model, uint32_t device, gs_span span, gs_idle_visitor *visit,
                   void *context)
{
    const gs_trace *trace = model->trace;
    const gs_spans *busy = &model->busy[device];
    bool device_launch = gs_trace_meta_number(trace, "device_launch", 0) == 1;
    cursor c = {.model = model,
                .device = device,
                .visit = visit,
                .context = context,
                .now = span.start,
                .startup = find_startup(model),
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
    free(c.startup.at);
}
