/* Where the program leaves a signal to its default, the kernel holds a stand-in of ours. Where it
 * has a handler that may end in a death or get our timers' signals, the kernel holds a relay to it.
 * The program is told of neither. All of this may run in a signal handler or after fork, so there
 * is no lock. */
#include "cupti/dispositions.h"

#include "cupti/next.h"

#undef NDEBUG /* which would hide the declaration of __assert_fail */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

typedef void handler(int, siginfo_t *, void *);

static struct disposition {
    atomic_bool is_watched;
    struct sigaction stand_in;
    struct sigaction hidden_default;
    handler *_Atomic relayed;
    _Atomic int relayed_flags;
} dispositions[NSIG];

static _Atomic pid_t owner; /* a child of vfork shares our memory, but not our handlers */
static gs_last_words *_Atomic say_last_words;
/* The thread's latest fault or call of abort. A crash handler raises the signal again, and the
 * kernel then knows only of that handler. */
static GS_SHIM_LOCAL gs_fault latest;
static GS_SHIM_LOCAL bool abort_is_raising;

GS_NEXT(sigaction)

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP;
}

static bool is_watched(int number)
{
    return number > 0 && number < NSIG && dispositions[number].is_watched;
}

static gs_fault fault_at(int number, const siginfo_t *details, const ucontext_t *context)
{
    gs_fault fault = {.signal = number};
#if defined(__x86_64__)
    fault.code = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    fault.stack = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    fault.code = context->uc_mcontext.pc;
    fault.stack = context->uc_mcontext.sp;
#else
    (void)context;
#endif
    fault.address = details->si_code > 0 ? (uintptr_t)details->si_addr : 0;
    return fault;
}

/* A signal that was sent has no place, except that libc raises SIGABRT for its own reasons. */
static gs_fault find_fault(int number, const siginfo_t *details, const ucontext_t *context)
{
    bool is_sent = details->si_code <= 0, is_raised = is_sent && details->si_pid == getpid();
    if (is_raised && latest.signal == number)
        return latest;
    if (is_raised ? number == SIGABRT : !is_sent && is_fault(number))
        return fault_at(number, details, context);
    return (gs_fault){.signal = number};
}

static void raise_default(int number)
{
    next_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

void gs_dispositions_die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise_default(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void on_fatal_signal(int number, siginfo_t *details, void *state)
{
    const ucontext_t *context = state;
    struct sigaction present;
    next_sigaction()(number, NULL, &present);
    /* Code that goes round libc can find this handler, and call it from its own. It would not have
     * called the default, unless to die of a fault. */
    bool is_called = present.sa_sigaction != on_fatal_signal;
    if (!details || !context || (is_called && !(is_fault(number) && details->si_code > 0)))
        return;
    gs_fault fault = find_fault(number, details, context);
    say_last_words(&fault);
    /* The signal strikes as this handler returns, so that a core dump shows the place of the fault.
     * After sigsuspend and the like it would be blocked again by then. */
    if (sigismember(&context->uc_sigmask, number))
        gs_dispositions_die_of(number);
    else
        raise_default(number);
}

static void cover(int number);

static void relay(int number, siginfo_t *details, void *context)
{
    handler *programs = dispositions[number].relayed;
    bool aborts = number == SIGABRT && abort_is_raising;
    abort_is_raising = false; /* the handler may jump out of it */
    if (details && context && is_fault(number) && details->si_code > 0)
        latest = fault_at(number, details, context);
    if (dispositions[number].relayed_flags & SA_RESETHAND)
        cover(number); /* the kernel has brought the default back */
    if (number >= SIGRTMIN && details && details->si_code == SI_TIMER &&
        details->si_value.sival_int == GS_OUR_TIMER)
        return;
    programs(number, details, context);
    /* Once a handler returns, abort restores the default without asking us. */
    if (aborts && latest.signal == SIGABRT)
        say_last_words(&latest);
}

static bool is_stand_in(int number, const struct sigaction *action)
{
    return is_watched(number) && action->sa_handler == dispositions[number].stand_in.sa_handler;
}

/* Turns what the kernel held into what the program had asked for. */
static void reveal(int number, struct sigaction *action)
{
    if (is_stand_in(number, action)) {
        *action = dispositions[number].hidden_default;
    } else if (is_watched(number) && action->sa_sigaction == relay) {
        action->sa_sigaction = dispositions[number].relayed;
        if (!(dispositions[number].relayed_flags & SA_SIGINFO))
            action->sa_flags &= ~SA_SIGINFO;
    }
}

static bool needs_relay(int number, const struct sigaction *action)
{
    return action->sa_handler != SIG_IGN && action->sa_sigaction != relay &&
           (is_fault(number) || number == SIGABRT || number >= SIGRTMIN ||
            (action->sa_flags & SA_RESETHAND));
}

/* Puts a stand-in or a relay in front of what the kernel holds. */
static void cover(int number)
{
    struct sigaction present, ours, replaced;
    if (!is_watched(number) || getpid() != owner || next_sigaction()(number, NULL, &present) < 0 ||
        is_stand_in(number, &present))
        return;
    struct disposition *disposition = &dispositions[number];
    if (present.sa_handler == SIG_DFL) {
        disposition->hidden_default = present;
        ours = disposition->stand_in;
    } else if (needs_relay(number, &present)) {
        disposition->relayed = present.sa_sigaction;
        disposition->relayed_flags = present.sa_flags;
        ours = present;
        ours.sa_sigaction = relay;
        ours.sa_flags |= SA_SIGINFO;
    } else {
        return;
    }
    /* What another thread has set meanwhile stands. */
    if (next_sigaction()(number, &ours, &replaced) == 0 &&
        replaced.sa_handler != present.sa_handler)
        next_sigaction()(number, &replaced, NULL);
}

bool gs_dispositions_stand_in(int number, const struct sigaction *ours)
{
    struct sigaction present;
    owner = getpid();
    dispositions[number].stand_in = *ours;
    dispositions[number].is_watched = true;
    cover(number);
    return next_sigaction()(number, NULL, &present) == 0 && is_stand_in(number, &present);
}

void gs_dispositions_watch(gs_last_words *last_words)
{
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,
                                  SIGABRT, SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV,
                                  SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU};
    if (getpid() == 1)
        return; /* for which the default is to ignore them */
    say_last_words = last_words;
    struct sigaction ours = {.sa_sigaction = on_fatal_signal};
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        /* The program's alternate stack may be too small for us, which would give SIGSEGV. */
        ours.sa_flags = SA_SIGINFO | (signals[i] == SIGSEGV ? SA_ONSTACK : 0);
        gs_dispositions_stand_in(signals[i], &ours);
    }
}

/* A stand-in is never lifted only to be put back: a sample that came between would be fatal. */
static bool stays_default(int number, sighandler_t wanted)
{
    struct sigaction present;
    return wanted == SIG_DFL && is_watched(number) && getpid() == owner &&
           next_sigaction()(number, NULL, &present) == 0 && is_stand_in(number, &present);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

GS_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (action && stays_default(number, action->sa_handler)) {
        struct sigaction before = dispositions[number].hidden_default;
        dispositions[number].hidden_default = *action;
        if (old)
            *old = before;
        return 0;
    }
    if (next_sigaction()(number, action, old) < 0)
        return -1;
    if (old)
        reveal(number, old);
    if (action)
        cover(number);
    return 0;
}

static sighandler_t set_with(__typeof__(signal) *set, int number, sighandler_t wanted)
{
    struct sigaction old = {.sa_handler = set(number, wanted)};
    reveal(number, &old);
    cover(number);
    return old.sa_handler;
}

/* These reach libc's sigaction directly, and not through ours. */
#define DEFINE_SIGNAL(name)                                                                        \
    GS_NEXT(name)                                                                                  \
    GS_EXPORT sighandler_t name(int number, sighandler_t wanted)                                   \
    {                                                                                              \
        return stays_default(number, wanted) ? SIG_DFL : set_with(next_##name(), number, wanted);  \
    }

sighandler_t bsd_signal(int number, sighandler_t wanted);
DEFINE_SIGNAL(signal)
DEFINE_SIGNAL(bsd_signal)
DEFINE_SIGNAL(ssignal)
DEFINE_SIGNAL(sysv_signal)
DEFINE_SIGNAL(__sysv_signal) /* what `signal` means in strict ISO C */

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
GS_NEXT(sigset)
GS_EXPORT sighandler_t sigset(int number, sighandler_t wanted)
{
    return set_with(next_sigset(), number, wanted);
}

/* By the time that SIGABRT comes, only libc's own code is to be seen. */
static void note_abort(const void *return_address)
{
    latest = (gs_fault){.signal = SIGABRT, .code = (uintptr_t)return_address - 1};
    abort_is_raising = true;
}

GS_NEXT(abort)
GS_EXPORT void abort(void)
{
    note_abort(__builtin_return_address(0));
    next_abort()();
    __builtin_unreachable();
}

GS_NEXT(__assert_fail)
GS_EXPORT void __assert_fail(const char *claim, const char *file, unsigned line, const char *in)
{
    note_abort(__builtin_return_address(0));
    next___assert_fail()(claim, file, line, in);
    __builtin_unreachable();
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
