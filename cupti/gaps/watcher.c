#include "cupti/gaps/watcher.h"

#include "cupti/clock.h"
#include "cupti/gaps/look.h"
#include "cupti/gaps/probe.h"
#include "cupti/snapshot.h"
#include "cupti/system.h"
#include "cupti/tracing.h"

/* A gap is sampled at this age, and again whenever its age has doubled. */
#define FIRST_AGE (2 * GS_MS)
#define SHORTEST_REST GS_MS
#define LONGEST_REST (50 * GS_MS)

/* Each age has an allowance of its own, so many short gaps leave a rare long one its samples. */
#define SAMPLE_SPACING (50 * GS_MS)
enum {
    BURST = 32,
    ALLOWANCES = 12, /* all greater ages share the last */
    QUIET_PER_REST = 64
};

typedef struct {
    int64_t gap_start, due;
} watch;

static watch watches[GS_POST_LIMIT];
static int64_t active_at; /* when a thread was last seen to call CUDA */

static bool is_affordable(int doublings, int64_t now)
{
    static int64_t spent_until[ALLOWANCES];
    int64_t *until = &spent_until[gs_min(doublings, ALLOWANCES - 1)];
    if (*until > now)
        return false;
    *until = gs_max(*until, now - BURST * SAMPLE_SPACING) + SAMPLE_SPACING;
    return true;
}

/* Returns when the thread's next sample is due. It moves `now` on if it takes one. */
static int64_t attend(const gs_post *post, watch *known, int64_t recording_since, int64_t *now)
{
    int64_t start = atomic_load_explicit(&post->gap_start, memory_order_relaxed);
    if (start != known->gap_start || start == GS_POST_IN_CALL) {
        *known = (watch){start, start + FIRST_AGE};
        active_at = *now;
    }
    /* A call that began during a pause was not posted. */
    if (start < recording_since)
        return INT64_MAX;
    if (known->due <= *now) {
        int doublings = 63 - __builtin_clzll((uint64_t)((*now - start) / FIRST_AGE));
        known->due = start + (2 * FIRST_AGE << doublings);
        if (is_affordable(doublings, *now)) {
            gs_look_at(post, start);
            *now = gs_now();
        }
    }
    return known->due;
}

/* Returns how long to rest. Each round begins at another thread, which shares the allowances out.
 */
static int64_t make_round(void)
{
    static size_t rounds;
    size_t count;
    const gs_post *posts = gs_board_posts(&count);
    int64_t now = gs_now(), due = INT64_MAX, since = gs_max(gs_tracing_changed_at(), 1);
    active_at = gs_max(active_at, since);
    size_t at = count ? gs_hash_mix(0, ++rounds) % count : 0;
    for (size_t left = count; left; left--, at = at + 1 < count ? at + 1 : 0)
        due = gs_min(due, attend(&posts[at], &watches[at], since, &now));
    int64_t usual = gs_clamp((now - active_at) / QUIET_PER_REST, FIRST_AGE, LONGEST_REST);
    return gs_clamp(due - now, SHORTEST_REST, usual);
}

static void *run(void *unused)
{
    gs_fillers fillers;
    gs_descriptors_isolate(&fillers, GS_FLOOR_MONITOR);
    bool has_own_descriptors = !fillers.count;
    gs_descriptors_release(&fillers);
    if (has_own_descriptors)
        gs_probes_start();
    while (!gs_tracing_is_stopped()) {
        gs_snapshots_catch_up();
        gs_sleep(gs_tracing_period() ? make_round() : LONGEST_REST);
    }
    return unused;
}

int gs_gap_watcher_start(gs_error *error)
{
    return gs_thread_start("gapscope-gaps", run, error);
}
