#include "cupti/signal_stack.h"

#include "cupti/entry.h"
#include "cupti/next.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* The program's handlers with SA_ONSTACK run here too, so it is far larger than ours need. Pages
 * that are never touched cost nothing. */
enum {
    STACK_SIZE = 1 << 20,
    GUARD_SIZE = 64 << 10,
    SPARE_LIMIT = 16
};

static GS_SHIM_LOCAL char *lent;
static char *_Atomic spares[SPARE_LIMIT]; /* of threads that have ended */
static pthread_once_t has_key = PTHREAD_ONCE_INIT;
static pthread_key_t at_thread_exit;

GS_NEXT(sigaltstack)

static char *take(void)
{
    for (int i = 0; i < SPARE_LIMIT; i++) {
        char *spare = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
        if (spare)
            return spare;
    }
    char *guard = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED)
        return NULL;
    if (mprotect(guard + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) == 0)
        return guard + GUARD_SIZE;
    munmap(guard, GUARD_SIZE + STACK_SIZE);
    return NULL;
}

static void take_back(void *stack)
{
    stack_t present;
    if (next_sigaltstack()(NULL, &present) < 0 ||
        (present.ss_sp == stack &&
         next_sigaltstack()(&(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0))
        return; /* the thread is ending on it */
    lent = NULL;
    for (int i = 0; i < SPARE_LIMIT; i++)
        if (atomic_compare_exchange_strong(&spares[i], &(char *){NULL}, stack))
            return;
    munmap((char *)stack - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
}

static void create_key(void)
{
    if (pthread_key_create(&at_thread_exit, take_back) != 0)
        at_thread_exit = PTHREAD_KEYS_MAX; /* which pthread_setspecific refuses */
}

static void fill_vacancy(void)
{
    stack_t present;
    if (lent && next_sigaltstack()(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        next_sigaltstack()(&(stack_t){.ss_sp = lent, .ss_size = STACK_SIZE}, NULL);
}

void gs_signal_stack_lend(void)
{
    if (lent)
        return;
    int saved = errno;
    pthread_once(&has_key, create_key);
    lent = take();
    pthread_setspecific(at_thread_exit, lent);
    fill_vacancy();
    errno = saved;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
GS_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    if (next_sigaltstack()(stack, old) < 0)
        return -1;
    if (old && lent && old->ss_sp == lent)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (stack)
        fill_vacancy();
    return 0;
}
