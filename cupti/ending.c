#include "cupti/ending.h"

#include "cupti/collector.h"
#include "cupti/output.h"
#include "cupti/system.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A signal may have stopped its thread with a lock that CUPTI or malloc needs. */
#define EXIT_PATIENCE (3 * GS_SECOND)
#define SIGNAL_PATIENCE GS_SECOND

static _Atomic int fatal_signal;
static atomic_bool gave_up;

static void save(bool is_last, int64_t patience)
{
    if (!gs_system_is_ours() || gave_up)
        return;
    int saved = errno;
    if (!gs_collector_save(is_last, patience)) {
        gave_up = is_last;
        gs_warn("the disk or CUPTI does not answer, so the end of %s is missing.",
                gs_output_path());
    } else if (gs_output_failure()) {
        gs_warn("%s", gs_output_failure());
    }
    errno = saved;
}

/* Inside a handler the signal is blocked, and strikes as that returns: a core dump then shows the
 * place of the fault. */
static void die_of(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

static void on_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    struct sigaction present;
    sigaction(number, NULL, &present);
    /* A later handler of the program's may call the one that it replaced. It would not have called
     * the default, unless to die of a fault. */
    bool is_fault = number != SIGINT && number != SIGTERM && number != SIGHUP;
    if (present.sa_sigaction != on_signal && !(is_fault && details && details->si_code > 0))
        return;
    if (gs_system_is_ours())
        fatal_signal = number;
    save(true, SIGNAL_PATIENCE);
    die_of(number);
}

void gs_ending_save(void)
{
    save(false, EXIT_PATIENCE);
}

void gs_ending_finish(void)
{
    save(true, EXIT_PATIENCE);
    /* Untraced, this thread would not have lived to get here. */
    if (fatal_signal && gs_system_is_ours())
        die_of(fatal_signal);
}

void gs_ending_start(void)
{
    static const int signals[] = {SIGHUP,  SIGINT, SIGTERM, SIGABRT,
                                  SIGSEGV, SIGBUS, SIGFPE,  SIGILL};
    /* Handlers run in reverse order, so these come before those of CUPTI and the driver. */
    atexit(gs_ending_finish);
    at_quick_exit(gs_ending_finish);
    if (getpid() == 1)
        return; /* for which the default is to ignore them */
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < GS_COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &ours, NULL);
}
