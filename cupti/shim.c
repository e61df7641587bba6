/* libgapscope.so, which is preloaded into every process of a job. It needs libc alone, and until
 * CUDA starts it does nothing but tell the driver and NVTX to call it. */
#include "cupti/dispositions.h"
#include "cupti/entry.h"
#include "cupti/signal_stack.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CUDA_HOOK "CUDA_INJECTION64_PATH"
#define NVTX_HOOK "NVTX_INJECTION64_PATH"
#define RECORDER "libgapscope-recorder.so"

GS_EXPORT int InitializeInjection(void);
GS_EXPORT int InitializeInjectionNvtx2(gs_nvtx_tables *tables);
GS_EXPORT int InitializeInjectionNvtxExtension(void *extension);

typedef int exec_function(const char *, char *const[], char *const[]);

static struct {
    void (*exit)(int);
    exec_function *execve, *execvpe;
    int (*fexecve)(int, char *const[], char *const[]);
} next;

static pthread_once_t prepared = PTHREAD_ONCE_INIT, loaded = PTHREAD_ONCE_INIT;
static gs_origin origin;
static char self[PATH_MAX];
static bool displaced; /* another tool has the driver's one hook */
static const gs_entries *_Atomic recorder;

static void prepare(void)
{
    next.exit = (void (*)(int))dlsym(RTLD_NEXT, "_exit");
    next.execve = (exec_function *)dlsym(RTLD_NEXT, "execve");
    next.execvpe = (exec_function *)dlsym(RTLD_NEXT, "execvpe");
    next.fexecve = (int (*)(int, char *const[], char *const[]))dlsym(RTLD_NEXT, "fexecve");
    if (!getcwd(origin.folder, sizeof origin.folder))
        origin.folder[0] = '\0';
    sched_getaffinity(0, sizeof origin.cpus, &origin.cpus);
    Dl_info library;
    if (!dladdr(&origin, &library) || !realpath(library.dli_fname, self))
        self[0] = '\0';
}

/* False where the hook is another tool's. Another copy of this library gives way. */
static bool take_hook(const char *variable)
{
    const char *holder = getenv(variable);
    if (holder && *holder && strcmp(basename(holder), basename(self)) != 0)
        return false;
    if (!holder || strcmp(holder, self) != 0)
        setenv(variable, self, 1);
    return true;
}

__attribute__((constructor)) static void arrive(void)
{
    int saved = errno;
    pthread_once(&prepared, prepare);
    displaced = *self && !take_hook(CUDA_HOOK);
    if (*self && !displaced)
        take_hook(NVTX_HOOK);
    errno = saved;
}

__attribute__((destructor)) static void leave(void)
{
    if (displaced && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        dprintf(STDERR_FILENO, "gapscope: nothing was recorded, because " CUDA_HOOK " names "
                               "another tool. Run one profiler at a time.\n");
}

/* The recorder lies in gapscope/ once installed, and beside this library in a build tree. */
static void load(void)
{
    pthread_once(&prepared, prepare);
    int length = (int)(basename(self) - self);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*sgapscope/" RECORDER, length, self);
    if (access(path, F_OK) < 0)
        snprintf(path, sizeof path, "%.*s" RECORDER, length, self);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    recorder = library ? dlsym(library, GS_ENTRIES_SYMBOL) : NULL;
    if (!recorder)
        dprintf(STDERR_FILENO, "gapscope: cannot record: %s. Install gapscope again.\n", dlerror());
}

int InitializeInjection(void)
{
    static const gs_shim shim = {gs_dispositions_stand_in, gs_dispositions_die_of,
                                 gs_signal_stack_lend};
    static atomic_flag started = ATOMIC_FLAG_INIT;
    int saved = errno;
    pthread_once(&loaded, load);
    if (recorder && !atomic_flag_test_and_set(&started)) {
        recorder->meet_shim(&shim);
        gs_signal_stack_lend();
        gs_dispositions_watch(recorder->last_words); /* first, since CUPTI may crash as it starts */
        recorder->start(&origin);
    }
    errno = saved;
    return 1;
}

int InitializeInjectionNvtx2(gs_nvtx_tables *tables)
{
    int saved = errno;
    pthread_once(&loaded, load);
    errno = saved;
    return recorder ? recorder->attach_nvtx(tables) : 0;
}

int InitializeInjectionNvtxExtension(void *extension)
{
    int saved = errno;
    pthread_once(&loaded, load);
    errno = saved;
    return recorder ? recorder->attach_nvtx_extension(extension) : 0;
}

/* The ways out of a process that run no exit handler. */

GS_EXPORT void _exit(int status)
{
    if (recorder)
        recorder->finish();
    if (next.exit)
        next.exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

GS_EXPORT void _Exit(int status)
{
    _exit(status);
}

/* An exec can fail, so the trace is saved and not closed. */
static void before_exec(void)
{
    pthread_once(&prepared, prepare);
    if (recorder)
        recorder->save();
}

GS_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    before_exec();
    return next.execve(path, argv, envp);
}

GS_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    before_exec();
    return next.execvpe(file, argv, envp);
}

GS_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    before_exec();
    return next.fexecve(fd, argv, envp);
}

GS_EXPORT int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

GS_EXPORT int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

/* The list goes on the stack, because a child of vfork must not allocate. */
static int exec_list(exec_function *exec, const char *file, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counter;
    va_copy(counter, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counter, const char *))
        count++;
    va_end(counter);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(file, words, has_environment ? va_arg(rest, char **) : environ);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `target` names a parameter */
#define DEFINE_EXEC_LIST(name, target, exec, has_environment)                                      \
    GS_EXPORT int name(const char *target, const char *arg, ...)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_list(exec, target, arg, rest, has_environment);                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_EXEC_LIST(execl, path, execve, false)
DEFINE_EXEC_LIST(execle, path, execve, true)
DEFINE_EXEC_LIST(execlp, file, execvpe, false)
/* NOLINTEND(bugprone-macro-parentheses) */
