/* Picks events, devices and a few top-level values out of the token stream. No other key is kept:
 * a trace's metadata can hold its author's whole environment. */
#include "import/kineto.h"

#include "import/json_stream.h"
#include "import/kineto_events.h"

#include <stdlib.h>
#include <string.h>

/* Later than this, a time counts from the Unix epoch: it is the year 2001. */
#define EPOCH_TIMES (1000000000 * GS_SECOND)

typedef enum {
    IN_OTHER,
    IN_EVENTS,
    IN_DEVICES,
    IN_JOB,
    IN_BASE_TIME,
} section;

typedef enum {
    AS_NUMBER,
    AS_ID, /* a number, or any text that stands for one */
    AS_TIME,
    AS_TRIPLE,
    AS_TEXT,
} field_type;

/* The texts of an item. */
enum {
    PHASE,
    CATEGORY,
    NAME,
    GIVEN_NAME,
    GROUP,
    GROUP_RANKS,
    TEXT_COUNT
};

/* An element of traceEvents or deviceProperties. */
typedef struct {
    gs_kineto_event event;
    gs_device_row device;
    int64_t threads_per_sm;
} item;

typedef struct {
    const char *key;
    size_t key_size;
    field_type type;
    size_t offset; /* in an item, or a text's index */
} field;

/* clang-format off */
#define FIELD(key, type, member) {key, sizeof(key) - 1, type, offsetof(item, member)}
#define TEXT(key, index) {key, sizeof(key) - 1, AS_TEXT, index}
/* clang-format on */

static const field event_fields[] = {
    TEXT("ph", PHASE),
    TEXT("cat", CATEGORY),
    TEXT("name", NAME),
    FIELD("pid", AS_ID, event.pid),
    FIELD("tid", AS_ID, event.tid),
    FIELD("ts", AS_TIME, event.start),
    FIELD("dur", AS_TIME, event.duration),
    {0},
};
static const field argument_fields[] = {
    TEXT("name", GIVEN_NAME),
    TEXT("Process Group Name", GROUP),
    TEXT("Process Group Ranks", GROUP_RANKS),
    FIELD("correlation", AS_NUMBER, event.correlation),
    FIELD("device", AS_NUMBER, event.device),
    FIELD("context", AS_NUMBER, event.context),
    FIELD("inDevice", AS_NUMBER, event.device), /* of a copy between GPUs */
    FIELD("inContext", AS_NUMBER, event.context),
    FIELD("stream", AS_NUMBER, event.stream),
    FIELD("bytes", AS_NUMBER, event.bytes),
    FIELD("channel", AS_NUMBER, event.channel),
    FIELD("graph id", AS_NUMBER, event.graph),
    FIELD("registers per thread", AS_NUMBER, event.registers),
    FIELD("shared memory", AS_NUMBER, event.shared),
    FIELD("grid", AS_TRIPLE, event.grid),
    FIELD("block", AS_TRIPLE, event.block),
    FIELD("wait_on_stream", AS_NUMBER, event.awaited_stream),
    FIELD("wait_on_cuda_event_record_corr_id", AS_NUMBER, event.awaited_record),
    FIELD("Sequence number", AS_NUMBER, event.sequence),
    FIELD("Fwd thread id", AS_NUMBER, event.forward_thread),
    {0},
};
static const field device_fields[] = {
    TEXT("name", NAME),
    FIELD("id", AS_NUMBER, device.id),
    FIELD("totalGlobalMem", AS_NUMBER, device.memory_bytes),
    FIELD("computeMajor", AS_NUMBER, device.compute_major),
    FIELD("computeMinor", AS_NUMBER, device.compute_minor),
    FIELD("numSms", AS_NUMBER, device.sm_count),
    FIELD("regsPerBlock", AS_NUMBER, device.registers_per_block),
    FIELD("regsPerMultiprocessor", AS_NUMBER, device.registers_per_sm),
    FIELD("sharedMemPerBlockOptin", AS_NUMBER, device.shared_per_block),
    FIELD("sharedMemPerMultiprocessor", AS_NUMBER, device.shared_per_sm),
    FIELD("maxThreadsPerMultiprocessor", AS_NUMBER, threads_per_sm),
    {0},
};

typedef struct {
    gs_kineto kineto;
    section section;
    int item_depth; /* 2, or 1 in a file that is a bare array of events */
    bool has_events, has_devices, in_arguments, at_rank;
    item item;
    const field *field; /* that the latest key named, or NULL */
    int field_depth;
    size_t element; /* of a triple */
    GS_LIST(char) texts[TEXT_COUNT];
    int64_t base_time, latest;
} parser;

static void set_text(parser *state, size_t index, const char *text, size_t size)
{
    __typeof__(&state->texts[0]) buffer = &state->texts[index];
    while (buffer->capacity <= size)
        buffer->at = gs_grow(buffer->at, &buffer->capacity, 1);
    memcpy(buffer->at, text, size);
    buffer->at[size] = '\0';
}

static void begin_item(parser *state)
{
    state->item = (item){.event = {.start = GS_KINETO_ABSENT,
                                   .duration = GS_KINETO_ABSENT,
                                   .device = GS_KINETO_ABSENT,
                                   .stream = GS_KINETO_ABSENT,
                                   .channel = -1,
                                   .sequence = -1}};
    for (size_t i = 0; i < TEXT_COUNT; i++)
        set_text(state, i, "", 0);
    state->field = NULL;
    state->in_arguments = false;
}

static void end_item(parser *state)
{
    if (state->section == IN_DEVICES) {
        gs_device_row *device = &state->item.device;
        device->name = state->texts[NAME].at;
        device->warps_per_sm = state->item.threads_per_sm / 32;
        state->has_devices |= device->sm_count > 0;
        gs_emit(&state->kineto.emitter, GS_TABLE_DEVICES, device);
        return;
    }
    gs_kineto_event *event = &state->item.event;
    event->phase = state->texts[PHASE].at;
    event->category = state->texts[CATEGORY].at;
    event->name = state->texts[NAME].at;
    event->given_name = state->texts[GIVEN_NAME].at;
    event->group = state->texts[GROUP].at;
    event->group_ranks = state->texts[GROUP_RANKS].at;
    state->kineto.skipped += !*event->phase;
    state->latest = gs_max(state->latest, event->start);
    gs_kineto_add(&state->kineto, event);
}

static void take_key(parser *state, const gs_token *token)
{
    const field *fields = NULL;
    if (token->depth == state->item_depth + 1) {
        state->in_arguments = state->section == IN_EVENTS && gs_token_is(token, "args");
        fields = state->section == IN_EVENTS ? event_fields : device_fields;
    } else if (token->depth == state->item_depth + 2 && state->in_arguments) {
        fields = argument_fields;
    }
    state->field = NULL;
    state->element = 0;
    for (; fields && fields->key && !state->field; fields++)
        if (fields->key_size == token->size && memcmp(fields->key, token->text, token->size) == 0)
            state->field = fields;
    state->field_depth = token->depth + (state->field && state->field->type == AS_TRIPLE);
}

static void take_value(parser *state, const gs_token *token)
{
    const field *target = state->field;
    if (!target || token->depth != state->field_depth || state->element == 3)
        return;
    if (target->type == AS_TEXT) {
        set_text(state, target->offset, token->text, token->size);
        return;
    }
    void *member = (char *)&state->item + target->offset;
    int64_t *number = (int64_t *)member + (target->type == AS_TRIPLE ? state->element++ : 0);
    if (!gs_token_number(token, target->type == AS_TIME ? 3 : 0, number) && target->type == AS_ID)
        *number = (int64_t)(gs_hash_bytes(0, token->text, token->size) & INT32_MAX);
}

static void take_item_token(parser *state, const gs_token *token)
{
    if (token->depth > state->item_depth) {
        if (token->kind == GS_TOKEN_KEY)
            take_key(state, token);
        else if (token->kind == GS_TOKEN_VALUE)
            take_value(state, token);
    } else if (token->kind == GS_TOKEN_OBJECT || token->kind == GS_TOKEN_ARRAY) {
        begin_item(state);
    } else if (token->kind == GS_TOKEN_END) {
        end_item(state);
    } else if (token->kind == GS_TOKEN_VALUE) {
        state->kineto.skipped += state->section == IN_EVENTS;
    }
}

static section section_named(const gs_token *key)
{
    static const char *const names[] = {
        [IN_EVENTS] = "traceEvents",
        [IN_DEVICES] = "deviceProperties",
        [IN_JOB] = "distributedInfo",
        [IN_BASE_TIME] = "baseTimeNanoseconds",
    };
    for (section i = IN_EVENTS; i < GS_COUNT(names); i++)
        if (gs_token_is(key, names[i]))
            return i;
    return IN_OTHER;
}

static void take_job_token(parser *state, const gs_token *token)
{
    int64_t rank;
    if (state->at_rank && token->kind == GS_TOKEN_VALUE && gs_token_number(token, 0, &rank))
        gs_emit_number(&state->kineto.emitter, "rank", rank);
    state->at_rank = token->kind == GS_TOKEN_KEY && token->depth == 2 && gs_token_is(token, "rank");
}

static int take_token(void *context, const gs_token *token)
{
    parser *state = context;
    if (token->depth == 0 && token->kind == GS_TOKEN_ARRAY) {
        state->section = IN_EVENTS;
        state->item_depth = 1;
    } else if (token->depth == 1 && token->kind == GS_TOKEN_KEY) {
        state->section = section_named(token);
        state->has_events |= state->section == IN_EVENTS;
    } else if (state->section == IN_BASE_TIME && token->kind == GS_TOKEN_VALUE) {
        gs_token_number(token, 0, &state->base_time);
    } else if (state->section == IN_JOB) {
        take_job_token(state, token);
    } else if ((state->section == IN_EVENTS || state->section == IN_DEVICES) &&
               token->depth >= state->item_depth) {
        take_item_token(state, token);
    }
    return state->kineto.emitter.result;
}

static void finish(parser *state)
{
    gs_emitter *emitter = &state->kineto.emitter;
    gs_kineto_finish(&state->kineto);
    gs_emit_number(emitter, "wall_clock", state->latest > EPOCH_TIMES || state->base_time > 0);
    if (state->latest <= EPOCH_TIMES && state->base_time > 0)
        gs_emit_number(emitter, "epoch_ns", state->base_time);
    if (!state->has_devices)
        gs_emit_meta(emitter, "note.devices", GS_NOTE_NO_DEVICES);
}

bool gs_kineto_recognises(const char *head)
{
    return strstr(head, "\"traceEvents\"") || strstr(head, "\"deviceProperties\"");
}

int gs_kineto_copy(const char *path, gs_sink *sink, gs_error *error)
{
    parser state = {.kineto.emitter.sink = sink, .item_depth = 2};
    int result = gs_json_stream(path, take_token, &state, error);
    if (result == 0 && !state.has_events && !state.latest)
        result = gs_fail(error, GS_BAD_TRACE,
                         "%s is JSON, but not a trace: it has no traceEvents. PyTorch writes one "
                         "with export_chrome_trace().",
                         path);
    if (result == 0) {
        finish(&state);
        result = state.kineto.emitter.result;
    }
    gs_kineto_free(&state.kineto);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        free(state.texts[i].at);
    return result;
}
