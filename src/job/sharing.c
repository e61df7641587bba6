#include "job/sharing.h"

#include "util/text.h"

#include <stdlib.h>

struct gs_shared_device {
    size_t users;
    gs_spans busy;      /* with anyone's work */
    gs_spans contended; /* with that of two or more */
};

/* Which of the cases "in neither", "only in a", "only in b" and "in both" a combination keeps. */
typedef enum {
    EITHER = 0xe,
    BOTH = 0x8,
    ONLY_FIRST = 0x2,
} set_operation;

static int64_t edge(const gs_spans *spans, size_t index)
{
    if (index / 2 >= spans->count)
        return INT64_MAX;
    return index % 2 ? spans->at[index / 2].end : spans->at[index / 2].start;
}

static gs_spans combine(const gs_spans *a, const gs_spans *b, set_operation keep)
{
    gs_spans result = {0};
    bool inside = false;
    for (size_t i = 0, j = 0; i < 2 * a->count || j < 2 * b->count;) {
        int64_t time = gs_min(edge(a, i), edge(b, j));
        while (edge(a, i) == time)
            i++;
        while (edge(b, j) == time)
            j++;
        bool now = keep >> (i % 2 + 2 * (j % 2)) & 1;
        if (now && !inside)
            GS_PUSH(result, (gs_span){time, time});
        else if (inside)
            result.at[result.count - 1].end = time;
        inside = now;
    }
    return result;
}

static void add_to(gs_spans *spans, const gs_spans *more)
{
    gs_spans sum = combine(spans, more, EITHER);
    free(spans->at);
    *spans = sum;
}

/* On the file's clock. */
static gs_spans own_work(const gs_trace *trace, uint32_t device)
{
    gs_spans spans = {0};
    GS_EACH(op, trace->ops)
        if (gs_op_device(trace, op) == device)
            GS_PUSH(spans, (gs_span){trace->origin + op->start, trace->origin + op->end});
    gs_spans_merge(&spans);
    return spans;
}

/* Times can be compared only on the epoch's clock, and devices only by a real uuid. */
static bool is_comparable(const gs_trace *trace, const gs_device_row *device)
{
    return trace->ops.count && gs_trace_meta_number(trace, "wall_clock", 0) &&
           !gs_text_starts_with(device->uuid, GS_NO_UUID);
}

static struct gs_shared_device *find(gs_sharing *sharing, const char *uuid)
{
    uint32_t number = gs_map_number(&sharing->numbers, gs_hash_text(0, uuid));
    if (number == sharing->devices.count)
        GS_PUSH(sharing->devices, (struct gs_shared_device){0});
    return &sharing->devices.at[number];
}

bool gs_sharing_register(gs_sharing *sharing, const gs_trace *trace)
{
    bool shared = false;
    pthread_mutex_lock(&sharing->lock);
    GS_EACH(device, trace->devices)
        if (is_comparable(trace, device))
            shared |= find(sharing, device->uuid)->users++ > 0;
    pthread_mutex_unlock(&sharing->lock);
    return shared;
}

void gs_sharing_add(gs_sharing *sharing, const gs_trace *trace)
{
    for (uint32_t i = 0; i < trace->devices.count; i++) {
        if (!is_comparable(trace, &trace->devices.at[i]))
            continue;
        gs_spans own = own_work(trace, i);
        pthread_mutex_lock(&sharing->lock);
        struct gs_shared_device *device = find(sharing, trace->devices.at[i].uuid);
        gs_spans overlap = combine(&device->busy, &own, BOTH);
        add_to(&device->contended, &overlap);
        add_to(&device->busy, &own);
        pthread_mutex_unlock(&sharing->lock);
        free(overlap.at);
        free(own.at);
    }
}

static const struct gs_shared_device *find_shared(const gs_sharing *sharing, const char *uuid)
{
    uint32_t number = gs_map_get(&sharing->numbers, gs_hash_text(0, uuid));
    return number != GS_NONE && sharing->devices.at[number].users > 1 ? &sharing->devices.at[number]
                                                                      : NULL;
}

static void move_into(gs_spans *spans, const gs_trace *trace)
{
    gs_span covered = {trace->origin, trace->origin + trace->length};
    size_t kept = 0;
    GS_EACH(span, *spans)
        if (span->end > covered.start && span->start < covered.end)
            spans->at[kept++] = (gs_span){gs_max(span->start, covered.start) - trace->origin,
                                          gs_min(span->end, covered.end) - trace->origin};
    spans->count = kept;
}

gs_spans *gs_sharing_foreign(const gs_sharing *sharing, const gs_trace *trace)
{
    gs_spans *foreign = gs_alloc(trace->devices.count, sizeof *foreign);
    for (uint32_t i = 0; i < trace->devices.count; i++) {
        const struct gs_shared_device *device = find_shared(sharing, trace->devices.at[i].uuid);
        if (!device || !is_comparable(trace, &trace->devices.at[i]))
            continue;
        gs_spans own = own_work(trace, i);
        foreign[i] = combine(&device->busy, &own, ONLY_FIRST);
        add_to(&foreign[i], &device->contended);
        move_into(&foreign[i], trace);
        free(own.at);
    }
    return foreign;
}

const gs_spans *gs_sharing_busy(const gs_sharing *sharing, const char *uuid)
{
    const struct gs_shared_device *device = find_shared(sharing, uuid);
    return device ? &device->busy : NULL;
}

void gs_sharing_free(gs_sharing *sharing)
{
    GS_EACH(device, sharing->devices) {
        free(device->busy.at);
        free(device->contended.at);
    }
    free(sharing->devices.at);
    gs_map_free(&sharing->numbers);
    pthread_mutex_destroy(&sharing->lock);
}
