#include "trial/preload/guard.h"

#include "trial/preload/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_GUARDS = 64,
    /* A large buffer begins this near the start of a mapping of its own. */
    LARGEST_HEADER = 128
};

/* A lifted one keeps its range, since a fault may be on its way. */
typedef struct {
    _Atomic uintptr_t start, end;
    atomic_bool is_set;
} guard;

static guard guards[MOST_GUARDS];
static atomic_size_t guards_made;
static struct sigaction programs_action;

static bool lift(guard *each)
{
    if (!each->is_set)
        return false;
    mprotect((void *)each->start, each->end - each->start, PROT_READ | PROT_WRITE);
    return atomic_exchange(&each->is_set, false);
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    static _Atomic uintptr_t last_excused;
    uintptr_t address = (uintptr_t)fault->si_addr;
    bool is_ours = false, was_set = false;
    for (guard *each = guards; each < guards + MOST_GUARDS; each++)
        if (address >= each->start && address < each->end) {
            is_ours = true;
            was_set |= lift(each);
        }
    gs_process_count(&gs_process.tally->early_touches, was_set);
    /* The fault then comes again, and goes where it would have gone. */
    if (!was_set && (!is_ours || atomic_exchange(&last_excused, address) == address))
        sigaction(number, &programs_action, NULL);
}

void gs_guard_set(uintptr_t address, size_t size, bool may_read)
{
    uintptr_t page = (uintptr_t)getpagesize(), start = address & -page;
    start += address - start > LARGEST_HEADER ? page : 0;
    struct sigaction before;
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &before);
    gs_process_lock();
    if (before.sa_sigaction != on_fault)
        programs_action = before;
    guard *added = &guards[guards_made++ % MOST_GUARDS];
    lift(added);
    added->start = start;
    added->end = (address + size) & -page;
    added->is_set = added->end > start;
    if (added->is_set)
        mprotect((void *)start, added->end - start, may_read ? PROT_READ : PROT_NONE);
    gs_process_unlock();
}

void gs_guard_lift(uintptr_t address, size_t size)
{
    for (guard *each = guards; guards_made && each < guards + MOST_GUARDS; each++)
        if (address < each->end && each->start < address + size)
            lift(each);
}

void gs_guard_lift_all(void)
{
    gs_guard_lift(0, UINTPTR_MAX);
}
