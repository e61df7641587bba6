/* Reduces a process to the points where it may have waited for other ranks. */
#include "model/host_state.h"
#include "model/place.h"
#include "rules/straggler/straggler.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOST_SPANS = 4096,
    HOST_BARRIERS = 256,
};

static bool is_collective(const gs_shape_row *shape)
{
    return shape->kind == GS_OP_KERNEL &&
           (strstr(shape->name, "ncclKernel") || strstr(shape->name, "ncclDevKernel") ||
            strstr(shape->name, "ncclSym") || strncmp(shape->name, "nccl", 4) == 0);
}

static gs_participant begin_participant(const gs_model *model, gs_process_summary *process)
{
    gs_participant participant = {.process = process, .device = -1, .origin = model->trace->origin};
    const gs_loop *loop = gs_model_main_loop(model);
    participant.steady = model->window;
    if (loop) {
        participant.steady = (gs_span){loop->iterations.at[loop->warm_up].start, loop->span.end};
        participant.iterations = (int64_t)(loop->iterations.count - loop->warm_up);
        participant.period =
            (participant.steady.end - participant.steady.start) / participant.iterations;
        participant.paced = loop->paced;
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

static gs_barrier *barrier_of(gs_participant *participant, gs_map *numbers, uint64_t key)
{
    uint32_t number = gs_map_number(numbers, key);
    if (number == participant->barriers.count)
        GS_PUSH(participant->barriers, (gs_barrier){.key = key});
    return &participant->barriers.at[number];
}

static void describe(gs_barrier *barrier, const gs_model *model, uint32_t call, gs_arena *arena)
{
    if (call == GS_NONE)
        return;
    const gs_site *site = gs_model_site(model, call);
    const char *api = gs_call_api(model->trace, &model->trace->calls.at[call])->name;
    barrier->site = gs_site_copy(arena, site);
    barrier->call = gs_arena_copy(arena, site->via ? site->via : api);
}

/* `keys` has the hash of each collective shape's name, and 0 for other shapes. */
static void add_collectives(gs_participant *participant, const gs_model *model, uint32_t device,
                            const uint64_t *keys, gs_arena *arena)
{
    const gs_trace *trace = model->trace;
    gs_map numbers = {0};
    int64_t worked_until = 0;
    for (const gs_op *op = trace->ops.at + model->first_op; op < trace->ops.at + model->end_op;
         op++) {
        gs_span span = {op->start, op->end};
        if (gs_op_device(trace, op) != device)
            continue;
        if (!keys[op->shape]) {
            participant->work +=
                gs_overlap((gs_span){gs_clamp(worked_until, op->start, op->end), op->end},
                           participant->steady);
            worked_until = gs_max(worked_until, op->end);
            continue;
        }
        gs_barrier *barrier = barrier_of(participant, &numbers, keys[op->shape]);
        if (barrier->count++ == 0) {
            barrier->kernel = gs_arena_copy(arena, gs_shape_text(gs_op_shape(trace, op)).text);
            describe(barrier, model, op->call, arena);
        }
        GS_PUSH(barrier->spans, span);
    }
    gs_map_free(&numbers);
}

static uint64_t *collective_keys(const gs_trace *trace)
{
    uint64_t *keys = NULL;
    for (size_t i = 0; i < trace->shapes.count; i++) {
        if (!is_collective(&trace->shapes.at[i]))
            continue;
        if (!keys)
            keys = gs_alloc(trace->shapes.count, sizeof *keys);
        keys[i] = gs_hash_text(0, trace->shapes.at[i].name);
    }
    return keys;
}

static void add_devices(gs_participants *participants, const gs_model *model,
                        gs_process_summary *process, const uint64_t *keys, gs_arena *arena)
{
    size_t first = participants->count;
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        gs_participant participant = begin_participant(model, process);
        participant.device = model->trace->devices.at[device].id;
        participant.collective = true;
        if (!participant.iterations)
            participant.steady = model->accounts[device].active;
        measure_sharing(&participant, model, device);
        add_collectives(&participant, model, device, keys, arena);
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

/* The same in every rank of one program. */
static uint64_t *site_keys(const gs_sites *sites)
{
    uint64_t *keys = gs_alloc(sites->list.count, sizeof *keys);
    for (size_t i = 0; i < sites->list.count; i++)
        keys[i] = gs_hash_text(0, gs_place_full_text(&sites->list.at[i].place).text);
    return keys;
}

static uint64_t call_key(const gs_model *model, const uint64_t *sites, const gs_call *call)
{
    return gs_hash_text(sites[gs_sites_index(&model->sites, call->stack)],
                        gs_call_api(model->trace, call)->name);
}

/* Gaps that come many times an iteration would take much memory, and ranks seldom meet in them. */
static void drop_frequent_gaps(gs_participant *participant)
{
    GS_EACH(barrier, participant->barriers) {
        int64_t total = 0;
        GS_EACH(span, barrier->spans)
            total += gs_overlap(*span, participant->steady);
        double scale = gs_share(barrier->count, (int64_t)barrier->spans.count);
        bool frequent = barrier->count > 2 * participant->iterations + 16;
        if (frequent &&
            gs_scale(total, scale) < (participant->steady.end - participant->steady.start) / 2) {
            free(barrier->spans.at);
            barrier->spans = (gs_spans){0};
        }
    }
}

/* Takes the gaps between the main loop's sites, from before the loop too: ranks may disagree about
 * where it starts, but not about how often they passed a point. */
static void add_gaps(gs_participant *participant, const gs_model *model, uint32_t thread,
                     gs_arena *arena)
{
    const gs_call *calls = model->trace->calls.at;
    uint64_t *sites = site_keys(&model->sites);
    gs_map numbers = {0};
    for (int collecting = 0; collecting < 2; collecting++) {
        uint64_t previous = 0;
        for (uint32_t i = model->first_call; i < model->end_call; i++) {
            bool wanted = collecting || calls[i].start >= participant->steady.start;
            if (calls[i].thread != thread || !wanted)
                continue;
            uint64_t own = call_key(model, sites, &calls[i]);
            uint64_t key = gs_hash_mix(previous, own);
            previous = own;
            uint32_t number = gs_map_get(&numbers, key);
            if (!collecting && number == GS_NONE && numbers.count < HOST_BARRIERS)
                describe(barrier_of(participant, &numbers, key), model, i, arena);
            else if (collecting && number < participant->barriers.count &&
                     participant->barriers.at[number].count++ < HOST_SPANS)
                GS_PUSH(participant->barriers.at[number].spans, gs_model_gap(model, i));
        }
    }
    gs_map_free(&numbers);
    free(sites);
}

static void add_host(gs_participants *participants, const gs_model *model,
                     gs_process_summary *process, gs_arena *arena)
{
    uint32_t thread = gs_model_main_loop(model)->thread;
    gs_participant participant = begin_participant(model, process);
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        participant.work += gs_spans_overlap(&model->busy[device], participant.steady);
        measure_sharing(&participant, model, device);
    }
    add_gaps(&participant, model, thread, arena);
    drop_frequent_gaps(&participant);
    GS_EACH(barrier, participant.barriers) {
        gs_host_state state =
            gs_host_state_find(model, thread, barrier->spans.at, barrier->spans.count);
        int64_t known = state.running + state.asleep;
        barrier->computing =
            known > state.unknown ? gs_share(state.running - state.system, known) : -1;
    }
    GS_PUSH(*participants, participant);
}

void gs_participants_add(gs_participants *participants, const gs_model *model,
                         gs_process_summary *process, gs_arena *arena)
{
    uint64_t *keys = collective_keys(model->trace);
    if (keys)
        add_devices(participants, model, process, keys, arena);
    else if (process->rank >= 0 && gs_model_main_loop(model))
        add_host(participants, model, process, arena);
    free(keys);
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

void gs_participant_free(gs_participant *participant)
{
    GS_EACH(barrier, participant->barriers)
        free(barrier->spans.at);
    free(participant->barriers.at);
}
