#include "util/death.h"

#include <signal.h>
#include <string.h>

#define NAME(signal) [signal] = #signal

const char *gs_signal_name(int number)
{
    static const char *const names[NSIG] = {
        NAME(SIGHUP),    NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),    NAME(SIGTRAP),
        NAME(SIGABRT),   NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL),   NAME(SIGUSR1),
        NAME(SIGSEGV),   NAME(SIGUSR2), NAME(SIGPIPE), NAME(SIGALRM),   NAME(SIGTERM),
        NAME(SIGSTKFLT), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGVTALRM), NAME(SIGPROF),
        NAME(SIGIO),     NAME(SIGPWR),  NAME(SIGSYS),
    };
    return number > 0 && number < NSIG && names[number] ? names[number] : "a real-time signal";
}

const char *gs_death_remark(const gs_death *death)
{
    const char *cause = death->cause ? death->cause : "";
    if (strcmp(cause, GS_CAUSE_GAPSCOPE) == 0)
        return " That happened in gapscope's own recorder, not in the program's code. If the "
               "program runs well without gapscope, please report this as a bug.";
    if (strcmp(cause, GS_CAUSE_CUPTI) == 0)
        return " That is CUPTI, NVIDIA's tracing library, which gapscope uses; it is not the "
               "program's code. Try another release of it with --cupti, or record with --light.";
    return strcmp(cause, GS_CAUSE_STACK_OVERFLOW) == 0 ? " A thread's stack overflowed." : "";
}
