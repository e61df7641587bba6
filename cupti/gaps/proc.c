#include "cupti/gaps/proc.h"

#include "cupti/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file holds "running", or the call's number, any arguments, `sp` and `pc`. */
gs_thread_status gs_proc_status(pid_t thread)
{
    char path[64], text[256], *at;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    gs_read_kernel_text(path, text, sizeof text);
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
    gs_read_kernel_text("/proc/thread-self/status", text, sizeof text);
    return strstr(text, "\nSeccomp:\t0\n") != NULL;
}
