#include "cupti/facts/host_bytes.h"

#include "cupti/clock.h"
#include "cupti/facts/digest.h"
#include "cupti/facts/regions.h"
#include "cupti/lane.h"
#include "cupti/readable.h"

#include <stdatomic.h>
#include <string.h>

/* A larger copy gets a probe each time. It gets a whole digest only on a few early repeats, which
 * leaves a steady loop alone, and only while those take under a hundredth of the process's time. */
enum {
    SMALL = 1024,
    PIECES = 8,
    PIECE_SIZE = 16, /* XXH3 is much slower on more than 240 bytes in all */
    FIRST_WHOLE_USE = 2,
    LAST_WHOLE_USE = 5,
    BYTES_PER_NS = 8,
    TIME_SHARE = 100,
    REMEMBERED_COPIES = 4096
};

#define MOST_CREDIT (200 * GS_MS) /* of the process's time, saved up */

static _Atomic int64_t paid_until;

static const char *row_at(gs_host_bytes host, const gs_transfer_row *copy, size_t number)
{
    size_t height = (size_t)copy->height;
    return (const char *)host.start +
           (number / height * host.slice_rows + number % height) * host.pitch;
}

static int64_t digest_whole(gs_host_bytes host, const gs_transfer_row *copy)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < (size_t)(copy->height * copy->depth); i++)
        digest = gs_digest_join(digest, gs_digest(row_at(host, copy, i), (size_t)copy->width));
    return (int64_t)(digest >> 16 | 1);
}

static size_t piece_offset(size_t piece, size_t width, size_t size)
{
    return piece * (width - size) / (PIECES - 1);
}

/* The pieces lie on the diagonal, from the first byte to the last. */
static int64_t digest_probe(gs_host_bytes host, const gs_transfer_row *copy)
{
    char pieces[PIECES * PIECE_SIZE];
    size_t size = (size_t)gs_min(copy->width, PIECE_SIZE);
    size_t last_row = (size_t)(copy->height * copy->depth) - 1;
    for (size_t i = 0; i < PIECES; i++)
        memcpy(pieces + i * size,
               row_at(host, copy, i * last_row / (PIECES - 1)) +
                   piece_offset(i, (size_t)copy->width, size),
               size);
    return (uint32_t)gs_digest_join(0, gs_digest(pieces, PIECES * size)) | 1;
}

void gs_host_bytes_prefetch(const void *start, size_t bytes)
{
    for (size_t i = 0; bytes > SMALL && i < PIECES; i++)
        __builtin_prefetch((const char *)start + piece_offset(i, bytes, PIECE_SIZE));
}

static bool is_early_repeat(gs_map *uses, gs_host_bytes host, const gs_transfer_row *copy)
{
    if (uses->count > REMEMBERED_COPIES)
        gs_map_free(uses);
    bool is_upload = (uintptr_t)copy->source == host.start;
    uint64_t key = gs_hash_mix((uint64_t)(is_upload ? copy->destination : ~copy->source),
                               (uint64_t)(copy->width * copy->height * copy->depth));
    uint32_t before = gs_map_get(uses, key), use = before == GS_NONE ? 1 : before + 1;
    if (use <= LAST_WHOLE_USE)
        gs_map_put(uses, key, use);
    return use >= FIRST_WHOLE_USE && use <= LAST_WHOLE_USE;
}

static void digest_if_affordable(int64_t thread, gs_host_bytes host, gs_transfer_row *copy)
{
    int64_t now = gs_now(), bytes = copy->width * copy->height * copy->depth;
    int64_t from = gs_max(paid_until, now - MOST_CREDIT);
    if (from + bytes / BYTES_PER_NS * TIME_SHARE > now)
        return;
    copy->digest = digest_whole(host, copy);
    int64_t end = gs_now();
    paid_until = from + (end - now) * TIME_SHARE;
    gs_lane_put_delay(GS_DELAY_TRACER, thread, now, end);
}

/* The driver takes a device's address for the host's side too. Reading managed memory would move
 * it, and reading write-combined memory is slow. */
bool gs_host_bytes_digest(gs_fact_state *state, gs_host_bytes host, gs_transfer_row *row)
{
    int64_t bytes = row->width * row->height * row->depth;
    gs_region region = gs_regions_find(host.start);
    if (region.memory == GS_MEMORY_DEVICE || region.memory == GS_MEMORY_MANAGED)
        return false;
    if (bytes <= 0 || region.is_slow_to_read)
        return true;
    if (!gs_regions_vouch_for(&region) && !gs_is_readable((const void *)host.start))
        return false;
    if (bytes <= SMALL) {
        row->digest = digest_whole(host, row);
        row->probe = (uint32_t)row->digest;
        return true;
    }
    row->probe = digest_probe(host, row);
    if (is_early_repeat(&state->transfer_uses, host, row))
        digest_if_affordable(state->thread, host, row);
    return true;
}
