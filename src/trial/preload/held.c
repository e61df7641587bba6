#include "trial/preload/held.h"

#include "trial/preload/cutter.h"
#include "trial/preload/graphs.h"
#include "trial/preload/process.h"
#include "trial/preload/relay.h"
#include "trial/preload/ticker.h"
#include "util/map.h"
#include "util/numbers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUEUES = 32,
    QUEUE_BYTES = 1 << 18
};

/* A host that takes this long from one launch to the next is the limit. */
#define SLOW_HOST_NS (3 * GS_US)

/* While batches are being sealed, the ticker looks this often, to have taken one before the next.
 */
#define QUICK_TICK_NS (GS_HOLD_NS / 4)
#define AT_ONCE 1

/* A slow host's full batch is sealed, and left for the ticker to send on another processor. */
typedef struct {
    gs_stream_key stream;
    uint64_t thread; /* that last added to it */
    gs_work_batch sealed, batch;
    int64_t batch_since, last_added;
    uint64_t open_shape; /* of a batch after which the host's pause is yet to be seen, or 0 */
    gs_cutter cutter;
    gs_relay relay;
} queue;

static queue queues[QUEUES];
static size_t queue_count;
/* When each queue's batch began; 0 with nothing held, and AT_ONCE with a sealed batch. The ticker
 * reads these without the lock. */
static _Atomic int64_t held_since[QUEUES], last_sealed;

/* The ticker takes it under the process's lock, and sends without that. Nothing may pass it. */
static pthread_mutex_t sending = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static gs_work_batch tickers_batch;

static _Atomic int64_t *since(const queue *of)
{
    return &held_since[of - queues];
}

static void wait_for_ticker(void)
{
    pthread_mutex_lock(&sending);
    pthread_mutex_unlock(&sending);
}

static void swap(gs_work_batch *a, gs_work_batch *b)
{
    gs_work_batch first = *a;
    *a = *b;
    *b = first;
}

static void send_batch(gs_work_batch *batch, CUstream stream)
{
    if (batch->count)
        gs_graphs_send(batch, stream);
    batch->count = 0;
    batch->size = 0;
}

static void send(queue *from)
{
    if (!*since(from))
        return;
    wait_for_ticker();
    bool entered = gs_context_enter(from->stream.context);
    bool relayed = from->stream.owner && from->stream.owner != gs_process_thread();
    CUstream stream = relayed ? gs_relay_begin(&from->relay) : from->stream.handle;
    *since(from) = 0;
    send_batch(&from->sealed, stream);
    send_batch(&from->batch, stream);
    if (relayed)
        gs_relay_end(&from->relay);
    gs_context_leave(entered);
}

static void note_pause(queue *after, int64_t now)
{
    if (after->open_shape)
        gs_cutter_note_pause(after->open_shape, now - after->last_added);
    after->open_shape = 0;
}

/* What the host does next is judged from here on, so that sending counts as no pause. */
static void send_early(queue *from)
{
    from->open_shape = from->batch.shape;
    send(from);
    from->last_added = gs_process_now();
}

/* False for a per-thread stream, whose relay serves one batch at a time. */
static bool seal(queue *full)
{
    if (full->stream.owner || full->sealed.count)
        return false;
    swap(&full->sealed, &full->batch);
    *since(full) = AT_ONCE;
    last_sealed = full->last_added;
    return true;
}

/* Ends the batch if it has grown too old, and says so. */
static bool expire(queue *of, int64_t now)
{
    if (!of->batch.count || now - of->batch_since < GS_HOLD_NS)
        return false;
    if (2 * (now - of->last_added) < GS_HOLD_NS)
        gs_cutter_time(&of->cutter, of->batch.count, now - of->batch_since);
    else
        note_pause(of, now);
    of->open_shape = 0;
    return true;
}

static void send_overdue(queue *from, int64_t now)
{
    gs_process_lock();
    if (expire(from, now) && !seal(from))
        send(from);
    CUstream stream = from->stream.handle;
    bool sends = from->sealed.count;
    if (sends) {
        pthread_mutex_lock(&sending);
        swap(&tickers_batch, &from->sealed);
        *since(from) = from->batch.count ? from->batch_since : 0;
    }
    gs_process_unlock();
    if (!sends)
        return;
    bool entered = gs_context_enter(tickers_batch.context);
    send_batch(&tickers_batch, stream);
    gs_context_leave(entered);
    pthread_mutex_unlock(&sending);
}

static int64_t tick(int64_t now)
{
    int64_t next = now + (now - last_sealed < GS_MS ? QUICK_TICK_NS : GS_HOLD_NS);
    for (size_t i = 0; i < QUEUES; i++) {
        int64_t began = held_since[i];
        if (began && began + GS_HOLD_NS <= now) {
            send_overdue(&queues[i], now);
            began = held_since[i];
        }
        next = began ? gs_min(next, began + GS_HOLD_NS) : next;
    }
    return next;
}

void gs_held_send_all(bool drains)
{
    uint64_t thread = gs_process_thread();
    int64_t now = 0;
    wait_for_ticker();
    for (queue *each = queues; each < queues + queue_count; each++) {
        if (each->thread == thread && each->open_shape)
            note_pause(each, now = now ? now : gs_process_now());
        if (each->thread == thread)
            gs_cutter_end_run(&each->cutter, drains);
        send(each);
        if (each->stream.owner == thread && each->relay.is_ahead) {
            bool entered = gs_context_enter(each->stream.context);
            gs_relay_rejoin(&each->relay);
            gs_context_leave(entered);
        }
    }
}

static void release(queue *unused)
{
    bool entered = unused->relay.stream && gs_context_enter(unused->stream.context);
    gs_relay_close(&unused->relay);
    gs_context_leave(entered);
    free(unused->batch.bytes);
    free(unused->sealed.bytes);
    *unused = (queue){0};
}

void gs_held_close(void)
{
    gs_held_send_all(false);
    while (queue_count) {
        queue *last = &queues[--queue_count];
        /* Its thread will never be told to wait for it. */
        if (last->relay.is_ahead)
            gs_process_keep_error(gs_real.cuStreamSynchronize(last->relay.stream));
        release(last);
    }
}

static queue *find(const gs_stream_key *stream)
{
    for (queue *each = queues; each < queues + queue_count; each++)
        if (gs_streams_equal(&each->stream, stream))
            return each;
    return NULL;
}

bool gs_held_knows(const gs_stream_key *stream)
{
    return find(stream) != NULL;
}

static queue *open_queue(const gs_stream_key *stream)
{
    queue *chosen = queue_count < QUEUES ? &queues[queue_count++] : NULL;
    for (queue *each = queues, *unused = chosen; !unused && each < queues + QUEUES; each++)
        if (!*since(each) && (!chosen || each->last_added < chosen->last_added) &&
            gs_relay_is_idle(&each->relay))
            chosen = each;
    if (!chosen)
        return NULL;
    release(chosen);
    chosen->stream = *stream;
    return chosen;
}

/* The legacy stream takes turns with the others, which have no order among themselves. */
static void send_what_comes_first(const queue *into)
{
    for (queue *each = queues; each < queues + queue_count; each++)
        if (each != into &&
            (each->stream.handle == CU_STREAM_LEGACY || into->stream.handle == CU_STREAM_LEGACY)) {
            send(each);
            gs_cutter_end_run(&each->cutter, false);
        }
}

static bool can_hold(const gs_stream_key *stream)
{
    CUcontext context = NULL;
    return gs_real.cuStreamGetCtx(stream->handle, &context) == CUDA_SUCCESS &&
           context == stream->context && !gs_stream_is_capturing(stream->handle);
}

static bool begin_batch(queue *into, int64_t now)
{
    const gs_stream_key *stream = &into->stream;
    gs_work_batch *batch = &into->batch;
    if ((!into->cutter.position && !can_hold(stream)) ||
        (stream->owner && !gs_relay_prepare(&into->relay)))
        return false;
    if (!(batch->bytes || (batch->bytes = malloc(QUEUE_BYTES))) || !gs_ticker_rouse(tick, now)) {
        gs_process_give_up(GS_EXPERIMENT_GRAPH, GS_HINDERED_BY_MEMORY);
        return false;
    }
    note_pause(into, now);
    into->batch_since = now;
    if (!into->sealed.count)
        *since(into) = now;
    batch->context = stream->context;
    batch->shape =
        gs_hash_fold(gs_hash_fold(0, (uintptr_t)stream->context), (uintptr_t)stream->handle);
    batch->shape = gs_hash_fold(batch->shape, stream->owner);
    return true;
}

bool gs_held_take(const gs_stream_key *stream, const gs_work *work, const gs_ordered_place *place)
{
    if (!gs_process.runs[GS_EXPERIMENT_GRAPH] || gs_process.captures)
        return false;
    queue *into = find(stream);
    if (!into && place)
        into = open_queue(stream);
    if (!into || (!place && work->kind == GS_WORK_LAUNCH && !into->cutter.position))
        return false;
    if (place && !into->cutter.position)
        gs_cutter_follow(&into->cutter, place);
    send_what_comes_first(into);

    int64_t now = gs_process_now();
    gs_work_batch *batch = &into->batch;
    if (batch->size + work->size > QUEUE_BYTES || (expire(into, now) && !seal(into)))
        send(into);
    if (!batch->count && (!gs_process.runs[GS_EXPERIMENT_GRAPH] || !begin_batch(into, now)))
        return false;
    memcpy(batch->bytes + batch->size, work, work->size);
    batch->size += work->size;
    batch->count++;
    into->open_shape = batch->shape = gs_hash_fold(batch->shape, work->shape);
    into->thread = gs_process_thread();
    into->last_added = now;

    if (gs_cutter_advance(&into->cutter, work->shape)) {
        gs_cutter_time(&into->cutter, batch->count, now - into->batch_since);
        into->open_shape = 0;
        if (now - into->batch_since <= SLOW_HOST_NS * (batch->count - 1) || !seal(into))
            send(into);
    } else if (gs_cutter_expects_pause(batch->shape)) {
        send_early(into);
    }
    return true;
}
