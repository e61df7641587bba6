/* The calling thread's Python stack, for CPython 3.9 to 3.15, read in place without the GIL.
 *
 * Taking the GIL can cost milliseconds or deadlock, and is not needed: a thread's own frames cannot
 * change while it is inside a CUDA call. Nothing here allocates, locks or touches a reference. */
#ifndef GS_CUPTI_PYTHON_H
#define GS_CUPTI_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key; /* a hash of its names and line: the same for as long as the process lives */
    const void *code;
    int line;
} gs_python_frame;

/* UTF-8, cut short where need be. */
typedef struct {
    char file[1024], function[256];
    char scope[256]; /* its qualified name without its own; empty before 3.11 */
} gs_python_names;

/* Looks for an interpreter, once, before all else. False if none can be read; nothing is captured
 * then. `problem` becomes a lasting sentence for the user if there is one all the same, or NULL. */
bool gs_python_start(const char **problem);

/* Fills in the innermost frames, innermost first, and returns their number. */
size_t gs_python_capture(gs_python_frame *frames, size_t capacity);

/* For a key that is new. Call it on the capturing thread, before that returns to Python. */
void gs_python_describe(const gs_python_frame *frame, gs_python_names *names);

/* The calling thread's state, for gs_python_peek, or NULL. A thread that only visits Python may
 * have another one each time. */
const void *gs_python_thread(void);

#endif
