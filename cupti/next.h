/* What the shim needs to replace functions of libc that a signal handler may call. */
#ifndef GS_CUPTI_NEXT_H
#define GS_CUPTI_NEXT_H

#include <dlfcn.h>

/* Defines next_NAME(), which gives the function that ours replaces. That is looked up as the shim
 * is loaded, or sooner if another library's constructor needs it. */
#define GS_NEXT(name)                                                                              \
    static __typeof__(name) *next_##name(void)                                                     \
    {                                                                                              \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = dlsym(RTLD_NEXT, #name);                                                       \
        return (__typeof__(name) *)found;                                                          \
    }                                                                                              \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        next_##name();                                                                             \
    }

/* A thread's own variable that is reached without the dynamic loader. */
#define GS_SHIM_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#endif
