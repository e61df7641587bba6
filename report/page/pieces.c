#include "report/page/pieces.h"

#include <stdlib.h>

/* The first number of a list is a sum of these; top_view.js reads them. */
enum {
    THINNED = 1,  /* some that were wanted have been dropped */
    STAND_IN = 2, /* none that was wanted is left, and the list has the longest from anywhere */
};

static const gs_amount measures[GS_PAGE_MEASURES] = {GS_AMOUNT_GPU, GS_AMOUNT_HOST, GS_AMOUNT_IDLE};

static int64_t length_of(gs_span span)
{
    return span.end - span.start;
}

/* Its call decides, since GPU work can run long after the host has moved on. */
static bool is_wanted(const gs_model *model, const gs_loop *loop, const gs_row_piece *piece)
{
    if (!loop)
        return true;
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    if (piece->call == GS_NONE)
        return piece->span.start >= typical->start &&
               piece->span.start < typical->start + typical->period;
    if (piece->call < typical->first_call || piece->call >= typical->end_call)
        return false;
    uint32_t thread = model->trace->calls.at[piece->call].thread;
    return thread == gs_iteration_thread(model->trace, typical) ||
           !gs_indexes_have(&loop->workers, thread);
}

static void note_longest(gs_piece_track *track, gs_span span, bool steady)
{
    if (steady == track->steady ? length_of(span) > length_of(track->longest) : steady) {
        track->longest = span;
        track->steady = steady;
    }
}

void gs_page_pieces_add(gs_page_pieces *pieces, const gs_row_piece *piece)
{
    size_t measure = 0;
    while (measure < GS_PAGE_MEASURES && measures[measure] != piece->amount)
        measure++;
    if (measure == GS_PAGE_MEASURES)
        return;
    const gs_loop *loop = gs_model_main_loop(pieces->model);
    size_t track = (size_t)piece->row * GS_PAGE_MEASURES + measure;
    while (pieces->tracks.count <= track)
        GS_PUSH(pieces->tracks, (gs_piece_track){0});
    note_longest(&pieces->tracks.at[track], piece->span,
                 loop && gs_overlap(piece->span, loop->steady) > 0);
    if (!is_wanted(pieces->model, loop, piece))
        return;

    size_t count = pieces->kept.count;
    if (count && piece->amount != GS_AMOUNT_GPU && pieces->kept.at[count - 1].track == track &&
        pieces->kept.at[count - 1].span.end == piece->span.start)
        pieces->kept.at[count - 1].span.end = piece->span.end;
    else if (length_of(piece->span) > pieces->tracks.at[track].too_short)
        GS_PUSH(pieces->kept, (gs_kept_piece){piece->span, track});
    if (pieces->kept.count > (size_t)2 * GS_PAGE_MOST_PIECES)
        gs_page_pieces_thin(pieces, GS_PAGE_MOST_PIECES);
}

static int by_track_and_length(const void *a, const void *b)
{
    const gs_kept_piece *left = a;
    const gs_kept_piece *right = b;
    int order = GS_ORDER(left->track, right->track);
    order = order ? order : GS_ORDER(length_of(right->span), length_of(left->span));
    return order ? order : GS_ORDER(left->span.start, right->span.start);
}

void gs_page_pieces_thin(gs_page_pieces *pieces, size_t most)
{
    size_t count = pieces->kept.count;
    if (count <= most)
        return;
    GS_SORT(pieces->kept, by_track_and_length);
    gs_kept_piece *at = pieces->kept.at;
    size_t *ranks = gs_alloc(count, sizeof *ranks); /* within their tracks */
    size_t *of_rank = gs_alloc(count, sizeof *of_rank);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = i && at[i].track == at[i - 1].track ? ranks[i - 1] + 1 : 0;
        of_rank[ranks[i]]++;
    }
    size_t each = 0;
    for (; of_rank[each] <= most; each++)
        most -= of_rank[each];
    pieces->kept.count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t *too_short = &pieces->tracks.at[at[i].track].too_short;
        if (ranks[i] < each)
            at[pieces->kept.count++] = at[i];
        else
            *too_short = gs_max(*too_short, length_of(at[i].span));
    }
    free(ranks);
    free(of_rank);
}

void gs_page_pieces_free(gs_page_pieces *pieces)
{
    free(pieces->tracks.at);
    free(pieces->kept.at);
}

static int earliest_first(const void *a, const void *b)
{
    const gs_span *left = a;
    const gs_span *right = b;
    return left->start != right->start ? GS_ORDER(left->start, right->start)
                                       : GS_ORDER(left->end, right->end);
}

static void put_list(gs_page_input *page, const gs_piece_track *track, gs_spans *spans)
{
    int flags = (track->too_short ? THINNED : 0) + (spans->count ? 0 : STAND_IN);
    if (!spans->count && length_of(track->longest) > 0)
        GS_PUSH(*spans, track->longest);
    GS_SORT(*spans, earliest_first);
    gs_json_begin_list(&page->json, NULL);
    if (spans->count)
        gs_json_integer(&page->json, NULL, flags);
    int64_t previous = 0;
    GS_EACH(span, *spans) {
        gs_page_numbers(page, (int64_t[]){span->start - previous, length_of(*span)}, 2);
        previous = span->start;
    }
    gs_json_end_list(&page->json);
}

/* The place of a row's track among those of the entries; or SIZE_MAX. */
static size_t listed_track(const gs_listing *listing, size_t track)
{
    uint32_t entry = listing->of_row[track / GS_PAGE_MEASURES];
    return entry == GS_NONE ? SIZE_MAX
                            : (size_t)entry * GS_PAGE_MEASURES + track % GS_PAGE_MEASURES;
}

void gs_page_pieces_put(gs_page_input *page, const char *key, const gs_page_pieces *pieces,
                        const gs_listing *listing, bool all)
{
    size_t count = listing->entries.count * GS_PAGE_MEASURES;
    gs_piece_track *tracks = gs_alloc(count, sizeof *tracks);
    gs_spans *spans = gs_alloc(count, sizeof *spans);
    for (size_t i = 0; i < pieces->tracks.count; i++) {
        const gs_piece_track *track = &pieces->tracks.at[i];
        size_t listed = listed_track(listing, i);
        if (listed == SIZE_MAX)
            continue;
        note_longest(&tracks[listed], track->longest, track->steady);
        tracks[listed].too_short = gs_max(tracks[listed].too_short, track->too_short);
    }
    GS_EACH(piece, pieces->kept) {
        size_t listed = listed_track(listing, piece->track);
        if (all && listed != SIZE_MAX)
            GS_PUSH(spans[listed], piece->span);
    }
    gs_json_begin_list(&page->json, key);
    for (size_t i = 0; i < count; i++)
        put_list(page, &tracks[i], &spans[i]);
    gs_json_end_list(&page->json);
    gs_spans_free_all(spans, count);
    free(tracks);
}
