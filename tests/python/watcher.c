/* What the scripts cannot do in Python: peek while another thread has the GIL or the interpreter
 * shuts down, and hear of collections without running Python. */
#include "cupti/python_gc.h"
#include "cupti/python_peek.h"
#include "util/map.h"

#include <stdio.h>

#define DEPTH 128

size_t list_stacks(const void *state, pthread_t thread, int peeks, char *out, size_t capacity);
bool peek_for_ever(const void *state, pthread_t thread);
bool count_collections(void);
bool count_collections_from_a_new_thread(void);

struct {
    int64_t starts[GS_PYTHON_GENERATIONS], stops[GS_PYTHON_GENERATIONS],
        collected[GS_PYTHON_GENERATIONS];
    pthread_t thread;
} collections;

static gs_python_frame frames[DEPTH];
static gs_python_names names[DEPTH];

/* Writes a line for each stack that differs from those before, and returns the text's length. */
size_t list_stacks(const void *state, pthread_t thread, int peeks, char *out, size_t capacity)
{
    FILE *text = fmemopen(out, capacity, "w");
    gs_map seen = {0};
    while (peeks-- > 0) {
        size_t count = gs_python_peek(state, thread, frames, names, DEPTH);
        uint64_t key = 0;
        for (size_t i = 0; i < count; i++) {
            key = gs_hash_mix(gs_hash_mix(key, frames[i].key), (uint64_t)frames[i].line);
            key = gs_hash_text(gs_hash_text(key, names[i].file), names[i].function);
        }
        if (!count || gs_map_get(&seen, key) != GS_NONE || gs_map_put(&seen, key, 0) < 0)
            continue;
        for (size_t i = 0; i < count; i++)
            fprintf(text, "%s\t%s%s%s\t%d\t%ju%c", names[i].file, names[i].scope,
                    *names[i].scope ? "." : "", names[i].function, frames[i].line,
                    (uintmax_t)frames[i].key, i + 1 < count ? '\v' : '\n');
    }
    gs_map_free(&seen);
    size_t length = (size_t)ftell(text);
    fclose(text);
    return length;
}

static const void *watched_state;
static pthread_t watched_thread;

static void *keep_peeking(void *unused)
{
    while (watched_state)
        gs_python_peek(watched_state, watched_thread, frames, names, DEPTH);
    return unused;
}

bool peek_for_ever(const void *state, pthread_t thread)
{
    pthread_t watcher;
    watched_state = state;
    watched_thread = thread;
    return pthread_create(&watcher, NULL, keep_peeking, NULL) == 0;
}

static void on_collection(bool starts, int generation, int64_t collected)
{
    (starts ? collections.starts : collections.stops)[generation]++;
    collections.collected[generation] += collected;
    collections.thread = pthread_self();
}

bool count_collections(void)
{
    return gs_python_watch_collections(on_collection);
}

static void *ask(void *result)
{
    *(bool *)result = count_collections();
    return NULL;
}

bool count_collections_from_a_new_thread(void)
{
    pthread_t thread;
    bool result = false;
    return pthread_create(&thread, NULL, ask, &result) == 0 && pthread_join(thread, NULL) == 0 &&
           result;
}
