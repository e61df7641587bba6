#include "model/idle_sum.h"

#include "model/idle.h"

#include <assert.h>

typedef struct {
    gs_account *account;
    const gs_spans *own, *foreign;
    bool shared_only;
} tally;

static int64_t next_start(const gs_spans *spans, int64_t time)
{
    size_t at = spans ? gs_spans_find(spans, time) : 0;
    return spans && at < spans->count ? spans->at[at].start : INT64_MAX;
}

static void add_piece(const gs_idle_piece *piece, void *context)
{
    tally *sums = context;
    int64_t ns = piece->span.end - piece->span.start;
    if (!sums->shared_only)
        sums->account->by_cause[piece->cause] += ns;
    if (!sums->foreign ||
        next_start(sums->own, piece->span.start) <= next_start(sums->foreign, piece->span.start))
        sums->account->shared[piece->cause] += ns;
}

gs_account gs_idle_sum(const gs_model *model, uint32_t device)
{
    const gs_spans *busy = &model->busy[device];
    gs_span window = model->window.span;
    size_t first = gs_spans_find(busy, window.start);
    size_t end = first;
    while (end < busy->count && busy->at[end].start < window.end)
        end++;
    gs_account account = {.active = {window.end, window.end}};
    if (end > first)
        account.active = (gs_span){gs_max(busy->at[first].start, window.start),
                                   gs_min(busy->at[end - 1].end, window.end)};
    account.busy = gs_spans_overlap(busy, account.active);
    account.idle = account.active.end - account.active.start - account.busy;
    account.lead = account.active.start - window.start;
    account.tail = window.end - account.active.end;
    if (model->settings->no_causes)
        return account;

    tally sums = {&account, busy, model->foreign ? &model->foreign[device] : NULL, false};
    gs_idle_visit(model, device, account.active, add_piece, &sums);
    /* The device's account begins with whichever process used it first. */
    int64_t others = gs_max(next_start(sums.foreign, window.start), window.start);
    sums.shared_only = true;
    if (end > first && others < account.active.start)
        gs_idle_visit(model, device, (gs_span){others, account.active.start}, add_piece, &sums);

    int64_t explained = 0;
    for (gs_idle_cause cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        explained += account.by_cause[cause];
    assert(explained == account.idle);
    return account;
}
