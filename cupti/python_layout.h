/* Which interpreter the process has, and where that keeps what the readers of frames need. */
#ifndef GS_CUPTI_PYTHON_LAYOUT_H
#define GS_CUPTI_PYTHON_LAYOUT_H

#include <stdbool.h>

#define GS_PYTHON_ABSENT (-1)
/* Every field of a layout ends within this many bytes of its struct's start. */
#define GS_PYTHON_HEAD 320

/* Byte offsets, or GS_PYTHON_ABSENT for a field that a version lacks. */
typedef struct {
    struct {
        int top, via_cframe, id;
    } thread;
    struct {
        int previous, code, instruction, owner;
        int unit; /* the bytes in a step of `instruction`, or 0 where that is a pointer */
        int copy; /* the index of the thread's own copy of the bytecode */
    } frame;
    struct {
        int flags, first_line, serial, file, name, table, copies, bytecode;
        int qualified_name; /* where a version has none, the name serves */
    } code;
    struct {
        int hash, state, ascii_data, other_data;
        int kind_bit; /* the first of the bits in `state` that say how the text is stored */
    } text;
    struct {
        int type, size, bytes_data;
    } object;
} gs_python_layout;

typedef struct {
    int minor; /* 0 unless there is an interpreter that can be read */
    int (*is_running)(void);
    const char *(*thread_state)(void);
    gs_python_layout at;
    const void *code_type, *text_type, *bytes_type;
} gs_python_interpreter;

/* Set by gs_python_start, and constant from then on. */
extern gs_python_interpreter gs_python;

#endif
