/* For reading the program's memory with no risk of a fault. */
#ifndef GS_CUPTI_READABLE_H
#define GS_CUPTI_READABLE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No system has smaller pages. */
#define GS_LEAST_PAGE 4096

/* For a function that reads across the program's objects on purpose. */
#define GS_READS_OTHERS_MEMORY __attribute__((no_sanitize("address", "thread")))

/* Whether the page with `address` can be read. It sets errno. The kernel copies in a signal mask
 * before it sees that the request is void, and no sandbox forbids this call. */
static inline bool gs_is_readable(const void *address)
{
    uintptr_t word = (uintptr_t)address & ~(uintptr_t)7;
    return word && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) < 0 && errno == EINVAL;
}

#endif
