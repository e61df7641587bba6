#include "trial/tallies.h"

#include "model/thresholds.h"
#include "util/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

gs_tallies gs_tallies_take(const char *folder)
{
    gs_tallies tallies = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!gs_text_ends_with(entry->d_name, GS_TALLY_SUFFIX))
            continue;
        gs_process_tally tally;
        int file = openat(dirfd(entries), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        if (read(file, &tally, sizeof tally) == sizeof tally)
            GS_PUSH(tallies, tally);
        close(file);
        unlinkat(dirfd(entries), entry->d_name, 0);
    }
    if (entries)
        closedir(entries);
    return tallies;
}

static void add(int64_t *sums, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] = gs_add(sums[i], values[i]);
}

gs_process_tally gs_tallies_sum(const gs_tallies *tallies)
{
    gs_process_tally sum = {0};
    GS_EACH(tally, *tallies) {
        add(sum.counts, tally->counts, GS_COUNTED_KINDS);
        add(sum.changed, tally->changed, GS_EXPERIMENT_KINDS);
        for (size_t kind = 0; kind < GS_EXPERIMENT_KINDS; kind++)
            add(sum.left[kind], tally->left[kind], GS_HINDRANCES);
        for (size_t i = 0; i < GS_DIGESTS; i++)
            sum.digests[i] += tally->digests[i];
        sum.early_touches += tally->early_touches;
        sum.graphs_built += tally->graphs_built;
        sum.graphs_launched += tally->graphs_launched;
        sum.nodes_patched += tally->nodes_patched;
    }
    return sum;
}

int64_t gs_tallies_count(const gs_tallies *tallies, const gs_course *course)
{
    int64_t nearest = 0;
    GS_EACH(tally, *tallies) {
        int64_t count = tally->counts[course->lap.counted];
        /* Of a part of the run, the trace's count says nothing. */
        bool better = course->partial
                          ? count > nearest
                          : llabs(count - course->count) < llabs(nearest - course->count);
        if (count > 0 && (!nearest || better))
            nearest = count;
    }
    return nearest;
}

int64_t gs_tallies_time(const gs_tallies *tallies, const gs_course *course, size_t index)
{
    int64_t nearest = gs_tallies_count(tallies, course), slowest = 0;
    GS_EACH(tally, *tallies)
        if (!gs_exceeds(llabs(tally->counts[course->lap.counted] - nearest), GS_NOTABLE, nearest))
            slowest = gs_max(slowest, tally->times[index]);
    return slowest;
}
