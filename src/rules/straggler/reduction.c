#include "rules/straggler/reduction.h"

#include "rules/straggler/collectives.h"
#include "rules/straggler/host_code.h"

#include <stdlib.h>

static gs_participant begin_participant(const gs_model *model, gs_process_summary *process)
{
    gs_participant participant = {.process = process, .device = -1, .origin = model->trace->origin};
    const gs_loop *loop = gs_model_main_loop(model);
    participant.steady = participant.typical = model->window.span;
    if (loop) {
        const gs_iteration *typical = &loop->iterations.at[loop->typical];
        participant.typical =
            (gs_span){typical->start, typical->start + gs_max(typical->period, typical->latency)};
        participant.steady = (gs_span){loop->iterations.at[loop->warm_up].start, loop->span.end};
        participant.iterations = (int64_t)(loop->iterations.count - loop->warm_up);
        participant.period =
            (participant.steady.end - participant.steady.start) / participant.iterations;
        participant.paced = gs_loop_is_paced(loop);
        process->period = participant.period;
    }
    return participant;
}

static void measure_sharing(gs_participant *participant, const gs_model *model, uint32_t device)
{
    const gs_trace *trace = model->trace;
    const gs_spans *foreign = model->foreign ? &model->foreign[device] : NULL;
    if (!foreign || !gs_spans_overlap(foreign, participant->steady))
        return;
    gs_spans pending = {0};
    gs_spans used = {0};
    GS_EACH(op, trace->ops) {
        if (gs_op_device(trace, op) != device)
            continue;
        int64_t issued = op->call == GS_NONE ? op->start : trace->calls.at[op->call].start;
        GS_PUSH(pending, (gs_span){gs_min(issued, op->start), op->end});
        GS_PUSH(used, (gs_span){op->start, op->end});
    }
    gs_spans_merge(&pending);
    GS_EACH(span, *foreign) {
        gs_span part = {gs_max(span->start, participant->steady.start),
                        gs_min(span->end, participant->steady.end)};
        participant->queued += part.start < part.end ? gs_spans_overlap(&pending, part) : 0;
        GS_PUSH(used, *span);
    }
    gs_spans_merge(&used);
    participant->room = participant->steady.end - participant->steady.start -
                        gs_spans_overlap(&used, participant->steady);
    participant->shares_gpu = true;
    free(pending.at);
    free(used.at);
}

static void add_devices(gs_participants *participants, const gs_model *model,
                        gs_process_summary *process, const uint64_t *names, gs_arena *arena)
{
    size_t first = participants->count;
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        gs_participant participant = begin_participant(model, process);
        participant.device = model->trace->devices.at[device].id;
        participant.collective = true;
        if (!participant.iterations)
            participant.steady = participant.typical = model->accounts[device].active;
        measure_sharing(&participant, model, device);
        gs_collectives_add(&participant, model, device, names, arena);
        GS_EACH(barrier, participant.barriers) {
            process->collectives += barrier->count;
            GS_EACH(span, barrier->spans)
                process->collective_time += span->end - span->start;
        }
        if (participant.barriers.count)
            GS_PUSH(*participants, participant);
    }
    if (participants->count == first + 1)
        participants->at[first].device = -1;
}

static void add_host(gs_participants *participants, const gs_model *model,
                     gs_process_summary *process, gs_arena *arena)
{
    gs_participant participant = begin_participant(model, process);
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        participant.work += gs_spans_overlap(&model->busy[device], participant.steady);
        measure_sharing(&participant, model, device);
    }
    gs_host_code_add(&participant, model, arena);
    GS_PUSH(*participants, participant);
}

void gs_participants_add(gs_participants *participants, const gs_model *model,
                         gs_process_summary *process, gs_arena *arena)
{
    uint64_t *names = gs_collective_names(model->trace);
    if (names)
        add_devices(participants, model, process, names, arena);
    else if (process->rank >= 0 && gs_model_main_loop(model))
        add_host(participants, model, process, arena);
    free(names);
}

void gs_participants_add_summary(gs_participants *participants, gs_process_summary *process)
{
    int64_t length = process->busy + process->idle - process->idle_by_cause[GS_IDLE_STARTUP];
    gs_participant participant = {
        .process = process,
        .device = -1,
        .steady = {0, length},
        .iterations = process->period > 0 ? length / process->period : 0,
        .period = process->period,
        .work = process->busy - process->collective_time,
        .paced = process->verdict == GS_VERDICT_PACED,
        .collective = process->collectives > 0,
        .totals_only = true,
    };
    if (!participant.collective && (process->rank < 0 || !participant.iterations))
        return;
    /* Traces that are cut hold different numbers of collectives, so their mean is compared. */
    gs_barrier barrier = {.computing = -1,
                          .count = participant.collective ? process->collectives
                                                          : participant.iterations};
    int64_t total = participant.collective ? process->collective_time : length - process->busy;
    GS_PUSH(barrier.spans, (gs_span){0, gs_max(total, 0) / barrier.count});
    GS_PUSH(participant.barriers, barrier);
    GS_PUSH(*participants, participant);
}
