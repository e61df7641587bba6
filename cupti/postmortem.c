/* The thread may have been stopped inside dlopen or malloc, and may have little stack. So this asks
 * the kernel, not the dynamic loader, and keeps its buffers static. */
#include "cupti/postmortem.h"

#include "cupti/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How far below the stack pointer a push or a probe reaches. */
#define STACK_REACH (64 << 10)

typedef struct {
    char module[PATH_MAX];
    bool stack_is_writable;
} findings;

static uintptr_t read_hex(const char **text)
{
    uintptr_t number = 0;
    for (; **text && strchr("0123456789abcdef", **text); ++*text)
        number = number << 4 | (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    *text += **text != '\0';
    return number;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void see_mapping(const char *line, const gs_fault *fault, findings *found)
{
    uintptr_t start = read_hex(&line), end = read_hex(&line);
    const char *path = strchr(line, '/');
    if (fault->code >= start && fault->code < end && path)
        memcpy(found->module, path, strnlen(path, sizeof found->module - 1));
    if (fault->stack >= start && fault->stack < end)
        found->stack_is_writable = strncmp(line, "rw", 2) == 0;
}

static bool read_mappings(const gs_fault *fault, findings *found)
{
    static char chunk[4096], line[PATH_MAX + 128];
    /* Unlike /proc/self, this still answers once the main thread has ended. */
    long maps = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    size_t length = 0;
    for (long size; (size = syscall(SYS_read, maps, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                see_mapping(line, fault, found);
                length = 0;
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[i];
            }
        }
    }
    syscall(SYS_close, maps);
    return true;
}

static bool is_named(const char *path, const char *prefix)
{
    return *path && strncmp(strrchr(path, '/') + 1, prefix, strlen(prefix)) == 0;
}

gs_death gs_postmortem(const gs_fault *fault)
{
    static findings found;
    gs_death death = {gs_signal_name(fault->signal)};
    if (!fault->code && !fault->stack)
        return death;
    bool overflowed = read_mappings(fault, &found) && fault->signal == SIGSEGV &&
                      (!found.stack_is_writable || fault->stack - fault->address < STACK_REACH);
    death.module = *found.module ? found.module : NULL;
    /* The code that finds the stack used up is seldom the code that used it. */
    if (overflowed && !gs_thread_is_ours())
        death.cause = GS_CAUSE_STACK_OVERFLOW;
    else if (is_named(found.module, "libcupti"))
        death.cause = GS_CAUSE_CUPTI;
    else if (is_named(found.module, "libgapscope") || gs_thread_is_ours())
        death.cause = GS_CAUSE_GAPSCOPE;
    return death;
}
