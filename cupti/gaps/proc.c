#include "cupti/gaps/proc.h"

#include "util/numbers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Empty where it cannot be read. Sanitizers must not see descriptors of a table of our own. */
static void read_text(const char *path, char *text, size_t size)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), length = 0;
    if (file >= 0) {
        length = syscall(SYS_read, file, text, size - 1);
        syscall(SYS_close, file);
    }
    text[gs_max(length, 0)] = '\0';
}

/* The file holds "running", or the call's number, any arguments, `sp` and `pc`. */
gs_thread_status gs_proc_status(pid_t thread)
{
    char path[64], text[256], *at;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    read_text(path, text, sizeof text);
    int number = (int)strtol(text, &at, 10);
    if (at == text)
        return (gs_thread_status){*text == 'r' ? GS_THREAD_RUNNING : GS_THREAD_UNKNOWN,
                                  GS_NO_SYSTEM_CALL};
    gs_thread_status status = {GS_THREAD_WAITING, number < 0 ? GS_NO_SYSTEM_CALL : number};
    while (strncmp(at, " 0x", 3) == 0) {
        status.registers.sp = status.registers.pc;
        status.registers.pc = strtoul(at, &at, 16);
    }
    return status;
}

bool gs_proc_is_unfiltered(void)
{
    char text[8192];
    read_text("/proc/thread-self/status", text, sizeof text);
    return strstr(text, "\nSeccomp:\t0\n") != NULL;
}
