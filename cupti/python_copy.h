/* Checked copies of the interpreter's memory, and the places in source code that they stand for.
 * For gs_python_peek's thread alone. */
#ifndef GS_CUPTI_PYTHON_COPY_H
#define GS_CUPTI_PYTHON_COPY_H

#include "cupti/python.h"
#include "cupti/python_layout.h"

#include <sys/uio.h>

/* Begins a reading of a stack, within which a place is checked against memory only once. */
void gs_python_copy_begin(void);
/* Copies the parts, one after the other, to `to`. Returns how many bytes were there to be read. */
size_t gs_python_copy_parts(void *to, const struct iovec *parts, size_t count);
bool gs_python_copy(void *to, const void *from, size_t size);

/* What a frame says about itself. */
typedef struct {
    const char *code;
    uint64_t instruction;
    int copy;
} gs_python_position;

typedef struct {
    uint64_t key;
    int line; /* negative for what is no code, or at no line */
    gs_python_names names;
} gs_python_place;

/* What shows later that a place was read from objects that were whole. 0 needs no showing. */
typedef uint64_t gs_python_proof;

/* The bytes of a code object that gs_python_place_of needs. */
size_t gs_python_code_size(void);
/* `head` is a copy of the code object. Changes when another object takes its address. */
uint64_t gs_python_stamp_of(const gs_python_position *position, const char *head);
/* NULL if `head` makes no sense. Valid until the next call. */
const gs_python_place *gs_python_place_of(const gs_python_position *position, const char *head,
                                          gs_python_proof *proof);
/* Call it once the frame is known to have lived since gs_python_place_of. If true, the place was
 * right, and is remembered. */
bool gs_python_place_confirm(const gs_python_position *position, gs_python_proof proof);

#endif
