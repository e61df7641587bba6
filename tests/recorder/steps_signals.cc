// The actor's steps that send, handle and die of signals.
#include "actor.h"

#include <csetjmp>
#include <csignal>
#include <thread>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

void *forbidden_page()
{
    return mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

namespace
{

struct sigaction before;

void crash()
{
    *static_cast<volatile int *>(forbidden_page()) = 1;
}

void do_nothing(int)
{
}

void die_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

void handle_with(long number, void (*handler)(int), int flags = 0)
{
    struct sigaction ours = {};
    ours.sa_handler = handler;
    ours.sa_flags = flags;
    CHECK(sigaction(static_cast<int>(number), &ours, &before));
}

// A handler that passes the signal on to any that was there before, and else perhaps dies of it.
template <bool Dies> void chain_handler(long number)
{
    struct sigaction ours = {};
    ours.sa_flags = SA_SIGINFO;
    ours.sa_sigaction = [](int signal, siginfo_t *details, void *state) {
        if (Dies && before.sa_handler == SIG_DFL)
            die_again(signal);
        else if (before.sa_flags & SA_SIGINFO)
            before.sa_sigaction(signal, details, state);
    };
    CHECK(sigaction(static_cast<int>(number), &ours, &before));
}

const char *name_of(sighandler_t handler)
{
    if (handler == SIG_DFL || handler == SIG_IGN)
        return handler == SIG_DFL ? "default" : "ignored";
    return handler == do_nothing ? "own" : "another";
}

void show_disposition(int number)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
    struct sigaction now;
    if (sigaction(number, nullptr, &now) == 0)
        printf("%d %s %#x %d\n", number, name_of(now.sa_handler), now.sa_flags & flags,
               sigismember(&now.sa_mask, SIGWINCH));
}

void use_every_setter(long number)
{
    for (const char *name :
         {"signal", "bsd_signal", "ssignal", "sysv_signal", "__sysv_signal", "sigset"}) {
        auto set = reinterpret_cast<sighandler_t (*)(int, sighandler_t)>(dlsym(RTLD_DEFAULT, name));
        for (sighandler_t handler : {+do_nothing, SIG_IGN, +do_nothing, SIG_DFL}) {
            printf("%s replaced %s\n", name, name_of(set(static_cast<int>(number), handler)));
            show_disposition(static_cast<int>(number));
        }
    }
}

void for_each_signal(void (*take)(int))
{
    for (int number = 1; number < NSIG; number++)
        take(number);
}

template <void (*Fault)()> void survive(long number)
{
    static sigjmp_buf back;
    handle_with(number, [](int) { siglongjmp(back, 1); });
    if (!sigsetjmp(back, 1))
        Fault();
    puts("survived");
}

// The signal is let in only during the wait.
void suspend_for(long number)
{
    sigset_t only, usual;
    sigemptyset(&only);
    sigaddset(&only, static_cast<int>(number));
    pthread_sigmask(SIG_BLOCK, &only, &usual);
    raise(static_cast<int>(number));
    sigsuspend(&usual);
    puts("woke");
}

NOINLINE long recurse(long depth, bool launches)
{
    volatile char frame[2048];
    frame[0] = 1;
    if (launches)
        launch(spin, 0);
    return depth < 0 ? 0 : recurse(depth + 1, launches) + frame[0];
}

void overflow(long launches)
{
    rlimit small = {1 << 20, 1 << 20};
    CHECK(setrlimit(RLIMIT_STACK, &small));
    recurse(0, launches);
}

void overflow_in_thread()
{
    std::thread([] {
        CHECK(cuCtxSetCurrent(context));
        launch(spin, 0);
        CHECK(cuStreamSynchronize(stream));
        recurse(0, false);
    }).join();
}

void set_signal_stack(long on)
{
    static char own[1 << 16];
    stack_t wanted = {own, on ? 0 : SS_DISABLE, sizeof own}, old;
    CHECK(sigaltstack(&wanted, &old));
    printf("replaced %s\n", old.ss_flags & SS_DISABLE ? "none"
                            : old.ss_sp == own        ? "own"
                                                      : "another");
}

void crash_in_cupti()
{
    find<int(void *)>("libcupti.so.13", "cuptiGetTimestamp")(forbidden_page());
}

} // namespace

Steps signal_steps()
{
    return {
        {"kill", [](long number) { kill(getpid(), static_cast<int>(number)); }},
        {"suspend", suspend_for},
        {"crash", [](long) { crash(); }},
        {"crash-at-exit", [](long) { atexit(crash); }},
        {"crash-in-cupti", [](long) { crash_in_cupti(); }},
        {"abort", [](long) { abort(); }},
        {"overflow", overflow},
        {"overflow-in-thread", [](long) { overflow_in_thread(); }},
        {"handle", chain_handler<false>},
        {"handle-or-die", chain_handler<true>},
        {"handle-once", [](long number) { handle_with(number, do_nothing, SA_RESETHAND); }},
        {"announce", [](long number) { handle_with(number, [](int) { puts("signalled"); }); }},
        {"restore", [](long number) { sigaction(static_cast<int>(number), &before, nullptr); }},
        {"survive-crash", [](long) { survive<crash>(SIGSEGV); }},
        {"survive-abort", [](long) { survive<abort>(SIGABRT); }},
        {"dispositions", [](long) { for_each_signal(show_disposition); }},
        {"defaults", [](long) { for_each_signal([](int number) { signal(number, SIG_DFL); }); }},
        {"setters", use_every_setter},
        {"signal-stack", set_signal_stack},
    };
}
