#include "cupti/gaps/sample.h"

#include "cupti/catalog.h"
#include "cupti/gaps/system_calls.h"
#include "cupti/loader.h"
#include "cupti/store.h"

#include <stdio.h>
#include <string.h>

enum {
    REMEMBERED_LIMIT = 1 << 16
};

/* An event ends with the last frame that it has. */
typedef struct {
    gs_sample sample;
    uint32_t native_count, python_count;
    uint64_t frames[GS_NATIVE_DEPTH + GS_PYTHON_DEPTH];
} sample_event;

static bool send_python_frame(const gs_python_frame *frame, const gs_python_names *names)
{
    static gs_map sent;
    if (gs_map_get(&sent, frame->key) != GS_NONE)
        return true;
    gs_python_frame_event event = {frame->key, frame->line, *names};
    if (!gs_lane_put(GS_EVENT_PYTHON_FRAME, &event, sizeof event))
        return false;
    if (sent.count > REMEMBERED_LIMIT)
        gs_map_free(&sent);
    gs_map_put(&sent, frame->key, 0);
    return true;
}

static uint32_t unwind_patiently(const gs_walk_start *native, uint64_t *places)
{
    gs_walk walk = gs_unwind(native, places, GS_NATIVE_DEPTH, NULL);
    if (!walk.is_early)
        return walk.count;
    gs_loader_settle();
    return gs_unwind(native, places, GS_NATIVE_DEPTH, NULL).count;
}

void gs_sample_send(const gs_sample *sample, const gs_walk_start *native,
                    const gs_python_stack *python)
{
    sample_event event = {*sample, .python_count = python ? (uint32_t)python->count : 0};
    event.native_count = native ? unwind_patiently(native, event.frames) : 0;
    if (event.python_count && event.native_count > GS_NATIVE_DEPTH_UNDER_PYTHON)
        event.native_count = GS_NATIVE_DEPTH_UNDER_PYTHON;
    uint64_t *next = event.frames + event.native_count;
    for (size_t i = 0; python && i < python->count; i++) {
        if (!send_python_frame(&python->frames[i], &python->names[i]))
            return;
        *next++ = python->frames[i].key;
    }
    gs_lane_put(GS_EVENT_SAMPLE, &event, (size_t)((char *)next - (char *)&event));
}

static int64_t add_stack(const sample_event *event)
{
    uint64_t room[sizeof(gs_stack_event) / sizeof(uint64_t) + GS_COUNT(event->frames)];
    gs_stack_event *stack = (gs_stack_event *)room;
    uint32_t count = event->native_count + event->python_count;
    *stack = (gs_stack_event){gs_stack_key(event->frames, count), event->native_count,
                              event->python_count};
    memcpy(stack->frames, event->frames, count * sizeof *event->frames);
    gs_catalog_add_stack(stack);
    return gs_catalog_stack(stack->key);
}

static int64_t add_system_call(int number)
{
    if (number == GS_NO_SYSTEM_CALL)
        return 0;
    char digits[16];
    snprintf(digits, sizeof digits, "%d", number);
    const char *name = gs_system_call_name(number);
    return gs_catalog_string(name ? name : digits);
}

void gs_sample_take(const void *event)
{
    const gs_sample *sample = event;
    int64_t stack = add_stack(event);
    if (sample->table == GS_TABLE_HOST_SAMPLES)
        gs_store_add(sample->table, &(gs_host_sample_row){sample->time, sample->thread, stack});
    else
        gs_store_add(sample->table,
                     &(gs_gap_sample_row){sample->time, sample->thread, sample->status.activity,
                                          add_system_call(sample->status.system_call), stack});
}

bool gs_sample_try(const gs_sample *sample, const gs_walk_start *native)
{
    sample_event event = {*sample};
    gs_walk walk = gs_unwind(native, event.frames, GS_NATIVE_DEPTH, NULL);
    event.native_count = walk.count;
    if (!walk.is_early)
        gs_sample_take(&event);
    return !walk.is_early;
}
