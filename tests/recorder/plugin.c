/* A library with thread-local storage that is slow to relocate, as a large one is. Until that is
 * done, the loader lists it but has no slot for its storage. */
#include <unistd.h>

typedef void work(unsigned path);

static _Thread_local unsigned calls;

static void count_call(void)
{
    calls++;
}

__attribute__((used)) static void (*choose_slowly(void))(void)
{
    usleep(12000);
    for (volatile int i = 0; i < 3000000; i++) /* for a sampler of CPU time to find */
        continue;
    return count_call;
}

static void count(void) __attribute__((ifunc("choose_slowly")));

unsigned call_through(work *function, unsigned path);

unsigned call_through(work *function, unsigned path)
{
    function(path);
    count();
    return calls;
}
