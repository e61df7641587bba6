#include "model/host_state.h"

#include "model/thresholds.h"
#include "util/tally.h"
#include "util/timed.h"

#include <stdlib.h>

static int64_t growth(int64_t before, int64_t after)
{
    return before >= 0 && after > before ? after - before : 0;
}

/* Readings say how much of the interval between them was spent off the CPU, and not when. CUDA
 * calls spin, so that time is put into the span first. Where the interval is much longer than the
 * span's part of it (it may hold many such spans), the span gets its share. But a long span that
 * ends the interval is the only one in it. */
static void add_interval(gs_host_state *state, const gs_thread_state_row *before,
                         const gs_thread_state_row *after, gs_span span)
{
    int64_t length = after->time_ns - before->time_ns;
    int64_t part = gs_overlap(span, (gs_span){before->time_ns, after->time_ns});
    if (part <= 0 || before->cpu_ns < 0 || after->cpu_ns < before->cpu_ns)
        return;
    int64_t cpu = gs_min(after->cpu_ns - before->cpu_ns, length);
    int64_t off = length - cpu;
    int64_t preemptions = growth(before->involuntary_switches, after->involuntary_switches);
    int64_t queued = gs_min(growth(before->run_queue_ns, after->run_queue_ns), off);
    bool never_slept =
        before->voluntary_switches >= 0 && after->voluntary_switches == before->voluntary_switches;
    if (never_slept && (preemptions || queued))
        queued = off;

    bool is_alone = part > GS_LONG_STRETCH && after->time_ns <= span.end;
    int64_t own_off = is_alone || gs_reaches(part, GS_MUCH, length)
                          ? gs_min(off, part)
                          : gs_scale(off, gs_share(part, length));
    int64_t own_queued = gs_scale(own_off, gs_share(queued, off));
    state->running += part - own_off;
    state->not_scheduled += own_queued;
    state->asleep += own_off - own_queued;
    state->unknown -= part;
    state->system += gs_min(growth(before->system_ns, after->system_ns), part - own_off);
    int64_t major = gs_min(growth(before->major_faults, after->major_faults), INT32_MAX);
    state->faults += gs_min(growth(before->minor_faults, after->minor_faults), INT32_MAX) + major;
    state->major_faults += major;
    state->preemptions += gs_min(preemptions, INT32_MAX);
}

static void add_span(gs_host_state *state, const gs_thread *thread, gs_span span)
{
    const gs_thread_state_row *rows = thread->states.at;
    size_t count = thread->states.count;
    state->unknown += gs_max(0, span.end - span.start);
    size_t i = GS_ROW_AFTER(thread->states, span.start);
    for (i += i == 0; i < count && rows[i - 1].time_ns < span.end; i++)
        add_interval(state, &rows[i - 1], &rows[i], span);
}

gs_host_state gs_host_state_during(const gs_thread *thread, gs_span span)
{
    gs_host_state state = {0};
    add_span(&state, thread, span);
    return state;
}

static void name_function(gs_host_state *state, const gs_sites *sites, const gs_thread *thread,
                          const gs_span *spans, size_t count)
{
    const gs_host_sample_row *rows = thread->samples.at;
    gs_tally functions = {0};
    gs_tally lines = {0};
    int64_t total = 0;
    for (const gs_span *span = spans; span < spans + count; span++) {
        for (size_t i = GS_ROW_AFTER(thread->samples, span->start - 1);
             i < thread->samples.count && rows[i].time_ns < span->end; i++, total++) {
            uint32_t site = gs_sites_index(sites, (uint32_t)rows[i].stack);
            const gs_place *place = &sites->list.at[site].place;
            if (!place->function)
                continue;
            uint64_t key = gs_hash_text(0, place->function);
            gs_tally_add(&functions, key, site, 1);
            gs_tally_add(&lines, gs_hash_mix(key, (uint64_t)place->line), site, 1);
        }
    }
    gs_tally_entry function = gs_tally_finish(&functions);
    gs_tally_entry line = gs_tally_finish(&lines);
    state->at_line = gs_exceeds(line.total, GS_MOST, total);
    if (function.total)
        state->function = sites->list.at[state->at_line ? line.first : function.first].place;
    state->function_share = gs_share(function.total, total);
}

gs_host_state gs_host_state_find(const gs_thread *thread, const gs_sites *sites,
                                 const gs_span *spans, size_t count)
{
    gs_host_state state = {0};
    for (size_t i = 0; i < count; i++)
        add_span(&state, thread, spans[i]);
    if (thread->samples.count)
        name_function(&state, sites, thread, spans, count);
    return state;
}

const char *gs_host_state_name(const gs_host_state *state)
{
    int64_t half = (state->running + state->asleep + state->not_scheduled + state->unknown) / 2;
    if (state->running > half)
        return "running";
    if (state->asleep > half)
        return "asleep";
    return state->not_scheduled > half ? "not scheduled" : NULL;
}
