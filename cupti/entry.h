/* What the preloaded shim asks of the recorder, which it loads when CUDA or NVTX first calls. */
#ifndef GS_CUPTI_ENTRY_H
#define GS_CUPTI_ENTRY_H

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define GS_EXPORT __attribute__((visibility("default")))

/* The process as it was started, before it could change itself. */
typedef struct {
    char folder[PATH_MAX]; /* the working folder, or empty */
    cpu_set_t cpus;
} gs_origin;

/* A signal that is about to end the process. The addresses are 0 where it was sent, not caused. */
typedef struct {
    int signal;
    uintptr_t code, stack; /* the registers of the thread that caused it */
    uintptr_t address;     /* that it could not reach */
} gs_fault;

typedef void gs_last_words(const gs_fault *fault);

/* The value of our timers' signals, by which the shim keeps them from the program's handlers. */
#define GS_OUR_TIMER 0x67617073

/* What the recorder asks of the shim, which alone can hide things from the program. */
typedef struct {
    /* Handles a signal whenever the program leaves it to its default. False if it does not now. */
    bool (*stand_in)(int number, const struct sigaction *ours);
    /* Ends the process as that signal's default does. */
    void (*die_of)(int number);
    /* Lets the calling thread take a signal after its stack has overflowed. */
    void (*lend_signal_stack)(void);
} gs_shim;

typedef const void *gs_nvtx_tables(unsigned id);

typedef struct {
    /* Once, as the driver starts. */
    void (*start)(const gs_origin *origin);
    /* For each library that uses NVTX, maybe before `start`. Returns 1 for success. */
    int (*attach_nvtx)(gs_nvtx_tables *tables);
    /* These two are safe in a signal handler, and do nothing in a child process. After `save`
     * recording goes on. */
    void (*save)(void);
    void (*finish)(void);
    /* In the handler of a fatal signal, which then ends the process. Takes a second at most. */
    gs_last_words *last_words;
    /* Before `start`. */
    void (*meet_shim)(const gs_shim *shim);
    /* As attach_nvtx, for each extension of NVTX that a library uses. */
    int (*attach_nvtx_extension)(void *extension);
} gs_entries;

#define GS_ENTRIES_SYMBOL "gs_recorder_entries"
extern GS_EXPORT const gs_entries gs_recorder_entries;

#endif
