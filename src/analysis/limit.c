#include "analysis/limit.h"

#include "model/thresholds.h"

static const struct {
    gs_verdict_kind limit;
    const char *label;
} kinds[GS_PATH_KINDS] = {
    [GS_PATH_COMPUTE] = {GS_VERDICT_GPU_BOUND, "GPU work"},
    [GS_PATH_TRANSFER] = {GS_VERDICT_TRANSFER_BOUND, "copies"},
    [GS_PATH_COMMUNICATION] = {GS_VERDICT_COMMUNICATION_BOUND, "communication"},
    [GS_PATH_HOST_CODE] = {GS_VERDICT_HOST_BOUND, "host code"},
    [GS_PATH_CALL] = {GS_VERDICT_HOST_BOUND, "CUDA calls"},
    [GS_PATH_LAUNCH_LATENCY] = {GS_VERDICT_HOST_BOUND, "launch latency"},
    [GS_PATH_FIRST_USE] = {GS_VERDICT_STARTUP_BOUND, "start-up"},
    [GS_PATH_SEMAPHORE] = {GS_VERDICT_EXTERNAL_BOUND, "a semaphore"},
    [GS_PATH_HOST_FUNCTION] = {GS_VERDICT_HOST_BOUND, "a host function"},
    [GS_PATH_OTHER_CONTEXT] = {GS_VERDICT_EXTERNAL_BOUND, "another context"},
    [GS_PATH_OTHER_PROCESS] = {GS_VERDICT_EXTERNAL_BOUND, "another process"},
    [GS_PATH_UNEXPLAINED] = {GS_VERDICT_UNKNOWN, "unexplained"},
};

const char *gs_path_kind_label(gs_path_kind kind)
{
    return kinds[kind].label;
}

double gs_limit_share(const gs_path_times *times, gs_verdict_kind limit)
{
    int64_t own = 0;
    int64_t all = 0;
    for (gs_path_kind kind = 0; kind < GS_PATH_KINDS; kind++) {
        own = gs_add(own, kinds[kind].limit == limit ? times->of[kind] : 0);
        all = gs_add(all, times->of[kind]);
    }
    return gs_share(own, all);
}

gs_path_kind gs_limit_top_kind(const gs_path_times *times, gs_verdict_kind limit)
{
    gs_path_kind top = GS_PATH_KINDS;
    for (gs_path_kind kind = 0; kind < GS_PATH_KINDS; kind++)
        if (kinds[kind].limit == limit &&
            (top == GS_PATH_KINDS || times->of[kind] > times->of[top]))
            top = kind;
    return top;
}

static gs_verdict_kind larger(const gs_path_times *times, gs_verdict_kind a, gs_verdict_kind b)
{
    return gs_limit_share(times, b) > gs_limit_share(times, a) ? b : a;
}

/* A GPU that is mostly busy is the limit. Else it is whatever keeps the GPU waiting longest, since
 * that is where there is time to gain. Start-up counts only where it takes most of all. */
gs_verdict_kind gs_limit_of_times(const gs_path_times *times)
{
    double startup = gs_limit_share(times, GS_VERDICT_STARTUP_BOUND);
    if (startup > GS_MOST)
        return GS_VERDICT_STARTUP_BOUND;
    gs_verdict_kind moving =
        larger(times, GS_VERDICT_TRANSFER_BOUND, GS_VERDICT_COMMUNICATION_BOUND);
    gs_verdict_kind on_gpu = larger(times, GS_VERDICT_GPU_BOUND, moving);
    gs_verdict_kind off_gpu = larger(
        times, larger(times, GS_VERDICT_HOST_BOUND, GS_VERDICT_EXTERNAL_BOUND), GS_VERDICT_UNKNOWN);
    double busy = gs_limit_share(times, GS_VERDICT_GPU_BOUND) +
                  gs_limit_share(times, GS_VERDICT_TRANSFER_BOUND) +
                  gs_limit_share(times, GS_VERDICT_COMMUNICATION_BOUND);
    if (on_gpu == moving && gs_limit_share(times, moving) >= GS_MOSTLY_MOVES)
        return moving;
    return busy >= GS_MOSTLY_BUSY * (1 - startup) ? GS_VERDICT_GPU_BOUND : off_gpu;
}
