#include "trial/preload/entries.h"

#include "trial/preload/process.h"
#include "trial/preload/shim.h"
#include "util/map.h"
#include "util/numbers.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define SLOTS 2048
#define THUNK_SIZE 32
#define TEXT(value) #value
#define NUMBER(macro) TEXT(macro)

typedef struct {
    void *function;
    const gs_entry_role *_Atomic role; /* written last */
    bool is_per_thread;
} entry;

static entry entries[SLOTS];
static uint32_t entry_count;
static gs_map numbers; /* of entries, by function */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const gs_entry_role *const *_Atomic role_tables;
static CUresult (*run_call)(gs_entry_handler *, gs_entry_call *);

#define WORD uintptr_t
typedef CUresult any_function(WORD, WORD, WORD, WORD, WORD, WORD, WORD, WORD, WORD, WORD, WORD,
                              WORD, WORD, WORD, WORD, WORD, double, double, double, double, double,
                              double, double);

CUresult gs_entry_forward(const gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    const double *r = call->reals;
    return ((any_function *)call->function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                            w[9], w[10], w[11], w[12], w[13], w[14], w[15], r[0],
                                            r[1], r[2], r[3], r[4], r[5], r[6]);
}

/* Words past the caller's own are whatever its frame holds, and are only passed on. */
__attribute__((used, no_sanitize("address", "thread"))) static CUresult
gather_call(WORD w0, WORD w1, WORD w2, WORD w3, WORD w4, WORD w5, WORD w6, WORD w7, WORD w8,
            WORD w9, WORD w10, WORD w11, WORD w12, WORD w13, WORD w14, WORD w15, double r0,
            double r1, double r2, double r3, double r4, double r5, double r6, double number)
{
    const entry *called = &entries[(int)number];
    const gs_entry_role *role = called->role;
    gs_entry_call call = {{w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15},
                          {r0, r1, r2, r3, r4, r5, r6},
                          called->function,
                          role->detail,
                          called->is_per_thread};
    return run_call(role->handler, &call);
}

/* A thunk passes its number as the last floating-point argument, which no function has. */
extern const char gs_entry_thunks[] __attribute__((visibility("hidden")));
/* clang-format off */
__asm__(".pushsection .text\n.globl gs_entry_thunks\n.hidden gs_entry_thunks\n"
        ".balign " NUMBER(THUNK_SIZE) "\ngs_entry_thunks:\n.cfi_startproc\n"
        ".set .Lslot, 0\n.rept " NUMBER(SLOTS) "\n.balign " NUMBER(THUNK_SIZE) "\n"
#ifdef __x86_64__
        "endbr64\nmov $.Lslot, %r11d\npxor %xmm7, %xmm7\ncvtsi2sd %r11d, %xmm7\njmp gather_call\n"
#else
        "hint 34\nmov w16, .Lslot\nscvtf d7, w16\nb gather_call\n"
#endif
        ".set .Lslot, .Lslot + 1\n.endr\n.cfi_endproc\n.popsection");
/* clang-format on */

/* GS_NONE where there is no room. */
static uint32_t number_entry(void *function, const gs_entry_role *role, bool is_per_thread)
{
    uint32_t number = gs_map_get(&numbers, (uintptr_t)function);
    if (number != GS_NONE || !role || !role->handler || entry_count == SLOTS ||
        gs_map_put(&numbers, (uintptr_t)function, entry_count) < 0)
        return number;
    entries[entry_count].function = function;
    entries[entry_count].is_per_thread = is_per_thread;
    entries[entry_count].role = role;
    return entry_count++;
}

/* A name that is asked for leaves out the version, so only the address tells the arguments. */
static void know_by_address(const gs_entry_role *role)
{
    static const char *const suffixes[] = {"", "_ptsz", "_ptds"};
    for (size_t i = 0; i < GS_COUNT(suffixes); i++) {
        char name[96];
        snprintf(name, sizeof name, "%s%s", role->name, suffixes[i]);
        void *function = gapscope_trial_shim.driver_symbol(name);
        if (function)
            number_entry(function, role, i > 0);
    }
}

static void reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void gs_entries_start(const gs_entry_role *const *tables,
                      CUresult (*run)(gs_entry_handler *, gs_entry_call *))
{
    run_call = run;
    for (const gs_entry_role *const *table = tables; *table; table++)
        for (const gs_entry_role *role = *table; role->name; role++)
            if (!strchr(role->name, '*'))
                know_by_address(role);
    pthread_atfork(NULL, NULL, reset_lock);
    role_tables = tables;
}

static const gs_entry_role *role_by_name(const char *name)
{
    for (const gs_entry_role *const *table = role_tables; *table; table++)
        for (const gs_entry_role *role = *table; role->name; role++) {
            const char *star = strchr(role->name, '*');
            if (star && strncmp(name, role->name, (size_t)(star - role->name)) == 0)
                return role;
        }
    return NULL;
}

void *gapscope_trial_wrap(const char *name, void *function)
{
    if (!role_tables || !function)
        return function;
    const gs_entry_role *role = role_by_name(name);
    pthread_mutex_lock(&lock);
    uint32_t number = number_entry(function, role, false);
    pthread_mutex_unlock(&lock);
    if (number != GS_NONE)
        return (void *)(gs_entry_thunks + (size_t)number * THUNK_SIZE);
    /* Calls of it would pass work that is held. */
    for (gs_experiment_kind kind = 0; role->handler && kind < GS_EXPERIMENT_KINDS; kind++)
        gs_process_give_up(kind, GS_HINDERED_BY_MEMORY);
    return function;
}

gs_stream_key gs_entry_stream(const gs_entry_call *call, CUstream handle)
{
    if (!handle)
        handle = call->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    return (gs_stream_key){gs_context_current(), handle,
                           handle == CU_STREAM_PER_THREAD ? gs_process_thread() : 0};
}
