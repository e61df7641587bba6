/* Each function of the driver that the program asks for gets a thunk, which gathers the arguments
 * without knowing them and calls a handler. */
#ifndef GS_TRIAL_PRELOAD_ENTRIES_H
#define GS_TRIAL_PRELOAD_ENTRIES_H

#include "trial/preload/driver.h"

/* No function of the driver takes more, with a struct that is passed by value counted in words. */
enum {
    GS_CALL_WORDS = 16,
    GS_CALL_REALS = 7
};

typedef struct gs_entry_call gs_entry_call;
typedef CUresult gs_entry_handler(gs_entry_call *call);

typedef struct {
    /* The exported name, without _ptsz or _ptds. One that ends in * matches by its start, and so
     * says nothing of the arguments. */
    const char *name;
    gs_entry_handler *handler; /* NULL for a function that can observe nothing */
    int detail;                /* for the handler */
} gs_entry_role;

/* A word holds an argument of 32 bits beside chance bits, so cast it. */
struct gs_entry_call {
    uintptr_t words[GS_CALL_WORDS];
    double reals[GS_CALL_REALS];
    void *function;
    int detail;
    bool is_per_thread; /* its null stream is the thread's own */
};

/* `tables` ends with NULL and each of them with {0}. The last role must match every name. */
void gs_entries_start(const gs_entry_role *const *tables,
                      CUresult (*run)(gs_entry_handler *, gs_entry_call *));
/* Calls the driver's function, with the words as they are now. */
CUresult gs_entry_forward(const gs_entry_call *call);
/* What the call means by that handle. */
gs_stream_key gs_entry_stream(const gs_entry_call *call, CUstream handle);

#endif
