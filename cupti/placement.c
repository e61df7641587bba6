#include "cupti/placement.h"

#include "util/numbers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 8
};

static cpu_set_t allowed;
static bool is_fixed; /* by --writer-cpus */
static _Atomic int64_t called_at[CPU_SETSIZE];
static _Atomic pid_t threads[THREAD_LIMIT];
static atomic_bool has_newcomer;

static void parse_cpus(const char *text)
{
    for (char *end; *text; text = end + (*end != '\0')) {
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &allowed);
    }
}

void gs_placement_start(const char *wanted, const cpu_set_t *first_cpus)
{
    parse_cpus(wanted);
    is_fixed = *wanted;
    cpu_set_t caller, shared;
    if (is_fixed || sched_getaffinity(0, sizeof caller, &caller) < 0)
        return;
    /* A thread that has pinned itself wants those processors to itself. */
    CPU_AND(&shared, &caller, first_cpus);
    CPU_XOR(&allowed, &shared, first_cpus);
    if (!CPU_COUNT(&allowed))
        allowed = caller;
}

void gs_placement_place(pthread_t thread)
{
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

void gs_placement_adopt(void)
{
    static _Thread_local bool is_adopted;
    for (size_t i = 0; i < THREAD_LIMIT && !is_adopted; i++) {
        pid_t none = 0;
        is_adopted = atomic_compare_exchange_strong(&threads[i], &none, gettid());
        if (is_adopted)
            has_newcomer = true;
    }
}

void gs_placement_note_caller(int64_t now)
{
    int cpu = sched_getcpu();
    if (cpu >= 0 && cpu < CPU_SETSIZE)
        atomic_store_explicit(&called_at[cpu], now, memory_order_relaxed);
}

/* False if no allowed processor has been free of calls since then. */
static bool find_quiet(cpu_set_t *quiet, int64_t since)
{
    *quiet = allowed;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, quiet) && called_at[cpu] > since)
            CPU_CLR(cpu, quiet);
    return CPU_COUNT(quiet) > 0;
}

void gs_placement_update(int64_t now)
{
    static cpu_set_t present;
    cpu_set_t best;
    if (is_fixed || !(find_quiet(&best, now - GS_SECOND) || find_quiet(&best, now - 20 * GS_MS)))
        best = allowed;
    if (!atomic_exchange(&has_newcomer, false) && CPU_EQUAL(&best, &present))
        return;
    present = best;
    for (size_t i = 0; i < THREAD_LIMIT && threads[i]; i++)
        if (tgkill(getpid(), threads[i], 0) == 0) /* it is still a thread of this process */
            sched_setaffinity(threads[i], sizeof best, &best);
}
