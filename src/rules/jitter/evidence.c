#include "rules/jitter/evidence.h"

#include "findings/finding.h"
#include "model/place.h"
#include "model/thresholds.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define TIME(ns) gs_time_text(ns).text
#define COUNT(count) gs_count_text(count).text

const gs_site *gs_spent_site(const gs_model *model, const gs_spent *spent)
{
    return spent->call == GS_NONE ? model->sites.list.at : gs_model_site(model, spent->call);
}

const char *gs_spent_call(const gs_model *model, const gs_spent *spent)
{
    return spent->call == GS_NONE ? NULL : gs_call_name(model, spent->call);
}

static gs_name op_text(const gs_model *model, uint32_t op)
{
    if (op == GS_NONE)
        return (gs_name){"GPU work"};
    return gs_shape_text(gs_op_shape(model->trace, &model->trace->ops.at[op]));
}

const char *gs_line_text(gs_arena *arena, const gs_model *model, gs_line_kind kind,
                         const gs_spent *spent)
{
    const char *call = gs_spent_call(model, spent);
    switch (kind) {
    case GS_LINE_HOST:
        return call ? gs_arena_print(arena, "host code before %s", call) : "host code";
    case GS_LINE_CALL:
        return gs_arena_copy(arena, call);
    case GS_LINE_WAIT:
        return call ? gs_arena_print(arena, "waiting in %s", call) : "waiting for the GPU";
    case GS_LINE_QUEUE_FULL:
        return "waiting for room in the launch queue";
    case GS_LINE_TRACER:
        return "the tracer";
    default:
        return gs_arena_print(arena, "GPU: %s", op_text(model, spent->op).text);
    }
}

static const char *took_text(gs_arena *arena, const char *what, const gs_line *line)
{
    if (!line->typical.count)
        return gs_arena_print(arena, "%s took %s", what, TIME(line->now.ns));
    return gs_arena_print(arena, "%s took %s instead of %s", what, TIME(line->now.ns),
                          TIME(line->typical.ns));
}

static const char *host_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike)
{
    const gs_line *line = &spike->line;
    const char *took = took_text(arena, gs_line_text(arena, model, line->kind, &line->now), line);
    const char *in =
        spike->function.function ? gs_arena_print(arena, " in %s()", spike->function.function) : "";
    if (gs_place_has_line(&spike->function))
        in = gs_arena_print(arena, "%s at %s", in, gs_place_text(&spike->function).text);
    switch (spike->cause) {
    case GS_SPIKE_HOST_RUNNING:
        return gs_arena_print(arena, "%s, with the thread running%s", took, in);
    case GS_SPIKE_HOST_ASLEEP:
        return gs_arena_print(arena, "%s, with the thread asleep%s", took, in);
    case GS_SPIKE_PAGE_FAULTS:
        return gs_arena_print(arena, "%s, with %s page fault%s%s", took, COUNT(spike->count),
                              spike->count == 1 ? "" : "s", in);
    case GS_SPIKE_PREEMPTED:
        return gs_arena_print(arena, "the thread was ready to run but had no CPU for %s",
                              TIME(spike->ns));
    case GS_SPIKE_CPU_QUOTA:
        return gs_arena_print(arena, "the thread was stopped for %s while its cgroup was throttled",
                              TIME(spike->ns));
    default:
        return took;
    }
}

static const char *stranger_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike)
{
    const gs_trace *trace = model->trace;
    if (spike->stranger == GS_NONE)
        return gs_arena_print(arena, "another process held the GPU for %s", TIME(spike->ns));
    const gs_op *op = &trace->ops.at[spike->stranger];
    const char *from = "";
    if (op->call != GS_NONE) {
        const gs_place *place = &gs_model_site(model, op->call)->place;
        from = gs_arena_print(arena, ", launched by thread %" PRId64 "%s%s,",
                              trace->threads.at[trace->calls.at[op->call].thread].id,
                              gs_place_known(place) ? " at " : "", gs_place_text(place).text);
    }
    return gs_arena_print(arena, "%s on stream %" PRId64 "%s was in the way for %s",
                          op_text(model, spike->stranger).text, trace->streams.at[op->stream].id,
                          from, TIME(spike->ns));
}

static const char *unexplained_evidence(gs_arena *arena, const gs_model *model,
                                        const gs_spike *spike)
{
    const gs_line *line = &spike->line;
    if (!line->now.count)
        return "no part of it stands out";
    if (line->kind == GS_LINE_OP)
        return gs_arena_print(arena, "%s started %s late, with nothing recorded in its way",
                              op_text(model, line->now.op).text, TIME(spike->ns));
    if (line->kind == GS_LINE_CALL && line->now.count > 1)
        return took_text(arena,
                         gs_arena_print(arena, "%s calls of %s together", COUNT(line->now.count),
                                        gs_spent_call(model, &line->now)),
                         line);
    if (line->kind == GS_LINE_CALL)
        return gs_arena_print(arena, "%s returned %s after the GPU had finished",
                              gs_spent_call(model, &line->now), TIME(line->now.ns));
    return took_text(arena, gs_line_text(arena, model, line->kind, &line->now), line);
}

static const char *longer_op_evidence(gs_arena *arena, const gs_model *model, const gs_line *line)
{
    const gs_trace *trace = model->trace;
    const char *took = took_text(arena, op_text(model, line->now.op).text, line);
    if (!line->typical.count || line->now.op == GS_NONE)
        return took;
    int64_t now = gs_op_size(trace, line->now.op), typical = gs_op_size(trace, line->typical.op);
    if (now <= typical)
        return took;
    bool kernel = gs_op_shape(trace, &trace->ops.at[line->now.op])->kind == GS_OP_KERNEL;
    return gs_arena_print(arena, "%s, with %s %s instead of %s", took, COUNT(now),
                          kernel ? "blocks" : "bytes", COUNT(typical));
}

static const char *gil_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike)
{
    const char *waited = gs_arena_print(arena, "the thread waited %s for the GIL before %s",
                                        TIME(spike->ns), gs_spent_call(model, &spike->line.now));
    if (spike->holder == GS_NONE)
        return waited;
    return gs_arena_print(arena, "%s, while thread %" PRId64 " %s", waited,
                          model->trace->threads.at[spike->holder].id,
                          spike->collects ? "collected garbage" : "ran host code");
}

static const char *company_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike)
{
    const char *text = gs_arena_print(
        arena, "beside %.1f other requests on average, its host code and calls took %s longer",
        spike->company, TIME(spike->ns));
    if (!gs_exceeds(spike->asleep, GS_MUCH, spike->ns))
        return text;
    bool python = gs_spent_site(model, &spike->line.now)->dialect >= GS_DIALECT_PYTORCH;
    return gs_arena_print(arena, "%s. The thread slept for %s in all%s", text, TIME(spike->asleep),
                          python ? ", as Python's do while they wait for the GIL" : "");
}

const char *gs_spike_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike)
{
    const gs_line *line = &spike->line;
    const char *loading = spike->first_use ? ", loading or compiling GPU code" : "";
    switch (spike->cause) {
    case GS_SPIKE_GPU_WORK:
        return longer_op_evidence(arena, model, line);
    case GS_SPIKE_GIL:
        return gil_evidence(arena, model, spike);
    case GS_SPIKE_OTHER_WORKER:
        return company_evidence(arena, model, spike);
    case GS_SPIKE_GPU_CLOCKS:
        return gs_arena_print(arena, "%s, with the SM clock at %s MHz instead of %s",
                              took_text(arena, op_text(model, line->now.op).text, line),
                              COUNT(spike->mhz), COUNT(spike->typical_mhz));
    case GS_SPIKE_EXTRA_WORK:
        return gs_arena_print(arena, "%s more GPU operation%s than usual, chiefly %s, added %s%s",
                              COUNT(spike->count), spike->count == 1 ? "" : "s",
                              op_text(model, line->now.op).text, TIME(spike->ns), loading);
    case GS_SPIKE_SLOW_CALL:
        return gs_arena_print(arena, "%s%s",
                              took_text(arena, gs_spent_call(model, &line->now), line), loading);
    case GS_SPIKE_QUEUE_FULL:
        return gs_arena_print(arena, "calls waited %s for room in the launch queue",
                              TIME(line->now.ns));
    case GS_SPIKE_OTHER_STREAM:
        return stranger_evidence(arena, model, spike);
    case GS_SPIKE_TRACER:
        return gs_arena_print(arena, "the tracer's own work added %s", TIME(spike->ns));
    case GS_SPIKE_UNEXPLAINED:
        return unexplained_evidence(arena, model, spike);
    default:
        return host_evidence(arena, model, spike);
    }
}
