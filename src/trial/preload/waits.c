#include "trial/preload/waits.h"

#include "trial/preload/held.h"
#include "trial/preload/process.h"
#include "trial/preload/shim.h"
#include "trial/preload/visible.h"

/* The least that covers some work: no context for none, then a stream, then all of a context's. */
typedef struct {
    gs_stream_key stream;
    bool spans_contexts;
} extent;

static extent unfinished, reaching_host;
static _Thread_local extent own_unfinished;
static _Thread_local uint64_t own_era;
static uint64_t era;         /* a stream's handle from an earlier one may be gone */
static gs_stream_key latest; /* the stream that got the last work */
static uint64_t work_serial;

static gs_stream_key owed;
static bool owed_to_no_work, owed_by_sync;
static uint64_t owed_at; /* the serial of work */
static _Atomic uint64_t owed_serial, paid_serial;
static _Thread_local bool watches_clocks;

static void extend(extent *covered, const gs_stream_key *stream)
{
    if (!covered->stream.context)
        covered->stream = *stream;
    else if (covered->stream.context != stream->context)
        covered->spans_contexts = true;
    else if (!gs_streams_equal(&covered->stream, stream))
        covered->stream = (gs_stream_key){stream->context};
}

static bool covers(const gs_stream_key *waited, const gs_stream_key *stream)
{
    return waited->context == stream->context &&
           (!waited->handle || gs_streams_equal(waited, stream));
}

static void finish(extent *covered, const gs_stream_key *waited)
{
    if (!covered->spans_contexts && covers(waited, &covered->stream))
        *covered = (extent){0};
}

/* The calling thread's unfinished work. */
static extent *own_work(void)
{
    if (own_era != era)
        own_unfinished.stream = (gs_stream_key){own_unfinished.stream.context};
    own_era = era;
    return &own_unfinished;
}

void gs_waits_note_work(const gs_stream_key *stream, bool reaches_host)
{
    if (!stream->context)
        return;
    work_serial++;
    latest = *stream;
    extend(&unfinished, stream);
    extend(own_work(), stream);
    if (reaches_host)
        extend(&reaching_host, stream);
}

void gs_waits_forget_streams(void)
{
    era++;
    latest = (gs_stream_key){0};
    unfinished.stream = (gs_stream_key){unfinished.stream.context};
}

static bool is_owed(void)
{
    return owed_serial != paid_serial;
}

static void note_finished(const gs_stream_key *stream, uint64_t begun)
{
    finish(own_work(), stream);
    if (begun != work_serial)
        return;
    finish(&unfinished, stream);
    finish(&reaching_host, stream);
    if (covers(stream, &owed))
        paid_serial = owed_serial;
}

/* With the lock, which it gives up meanwhile. */
static void wait_for(gs_stream_key stream)
{
    gs_held_send_all(true);
    uint64_t begun = work_serial;
    if (stream.owner && stream.owner != gs_process_thread())
        stream = (gs_stream_key){stream.context};
    gs_process_unlock();
    bool entered = gs_context_enter(stream.context);
    gs_process_keep_error(stream.handle ? gs_real.cuStreamSynchronize(stream.handle)
                                        : gs_real.cuCtxSynchronize());
    gs_context_leave(entered);
    gs_process_lock();
    note_finished(&stream, begun);
}

static void pay(void)
{
    uint64_t serial = owed_serial;
    wait_for(owed);
    if (serial > paid_serial)
        paid_serial = serial;
}

static void count_as_left(gs_hindrance hindrance)
{
    gs_process_count_changed(GS_EXPERIMENT_NO_WAIT, -1);
    gs_process_count_left(GS_EXPERIMENT_NO_WAIT, hindrance, 1);
}

bool gs_waits_are_owed_before(const gs_stream_key *stream)
{
    return is_owed() && !owed_to_no_work && !gs_streams_equal(&owed, stream);
}

void gs_waits_pay_before(const gs_stream_key *stream)
{
    if (!gs_waits_are_owed_before(stream))
        return;
    if (owed_by_sync && owed_at == work_serial)
        count_as_left(GS_HINDERED_BY_STREAMS);
    pay();
}

static uint64_t settle(bool drains, const gs_stream_key *waited)
{
    if (!gs_process.defers)
        return 0;
    gs_process_lock();
    if (is_owed() && !(waited && covers(waited, &owed)))
        pay();
    gs_held_send_all(drains);
    uint64_t serial = work_serial;
    gs_process_unlock();
    return serial;
}

void gs_waits_settle(void)
{
    settle(false, NULL);
}

uint64_t gs_waits_begin(const gs_stream_key *stream)
{
    return settle(true, stream);
}

void gs_waits_end(const gs_stream_key *stream, uint64_t begun)
{
    if (!gs_process.defers)
        return;
    gs_process_lock();
    note_finished(stream, begun);
    gs_process_unlock();
}

CUresult gs_waits_drain(void)
{
    gs_stream_key all = {gs_context_current()};
    uint64_t begun = gs_waits_begin(&all);
    CUresult result = gs_real.cuCtxSynchronize();
    if (result == CUDA_SUCCESS)
        gs_waits_end(&all, begun);
    return result;
}

/* `*covering` becomes the one stream whose wait will do, or stays empty if nothing is running. */
static gs_hindrance find_hindrance(const gs_stream_key *stream, const extent *work,
                                   gs_stream_key *covering)
{
    if (gs_process.captures)
        return GS_HINDERED_BY_CAPTURE;
    if (!stream->context)
        return GS_HINDERED_BY_DRIVER;
    gs_hindrance visible = gs_visible_hindrance();
    if (visible)
        return visible;
    if (reaching_host.stream.context)
        return GS_HINDERED_BY_HOST_WORK;
    if (!work->stream.context)
        return GS_UNHINDERED;
    *covering = stream->handle ? *stream : work->stream;
    bool is_one = stream->handle ? gs_streams_equal(stream, &latest)
                                 : covering->handle && !work->spans_contexts &&
                                       covering->context == stream->context;
    return is_one && (!is_owed() || gs_streams_equal(&owed, covering)) ? GS_UNHINDERED
                                                                       : GS_HINDERED_BY_STREAMS;
}

gs_hindrance gs_waits_put_off(const gs_stream_key *stream, bool is_sync, bool independent)
{
    gs_stream_key covering = {0};
    gs_process_lock();
    gs_hindrance hindrance =
        find_hindrance(stream, independent && !is_sync ? own_work() : &unfinished, &covering);
    if (independent && is_sync && covering.context &&
        (!is_owed() || (owed_to_no_work && owed.context == stream->context))) {
        hindrance = GS_UNHINDERED;
        covering = (gs_stream_key){stream->context};
    }
    /* Only one wait can be owed, so this thread makes its own now. */
    if (independent && !is_sync && hindrance == GS_HINDERED_BY_STREAMS && covering.handle &&
        !own_work()->spans_contexts && covering.context == stream->context) {
        wait_for(covering);
        hindrance = GS_UNHINDERED;
    } else if (!hindrance && covering.context) {
        owed = covering;
        owed_to_no_work = !covering.handle;
        owed_by_sync = is_sync;
        owed_at = work_serial;
        owed_serial++;
        watches_clocks |= is_sync;
    }
    gs_process_unlock();
    return hindrance;
}

static void before_clock(void)
{
    watches_clocks = false;
    if (gs_process.is_forked || !is_owed())
        return;
    count_as_left(GS_HINDERED_BY_CLOCK);
    gs_waits_begin(NULL);
}

void gs_waits_enter_call(void)
{
    if (watches_clocks)
        gapscope_trial_shim.watch_clocks(NULL);
}

void gs_waits_leave_call(void)
{
    if (watches_clocks && is_owed())
        gapscope_trial_shim.watch_clocks(before_clock);
    else
        watches_clocks = false;
}
