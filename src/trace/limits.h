/* What one process's trace may hold. Each limit lies well above real files; docs/import.md lists
 * them. A trace past one of the counts is refused as soon as the reader gets there. */
#ifndef GS_TRACE_LIMITS_H
#define GS_TRACE_LIMITS_H

enum {
    GS_MAX_ROWS = 2000000000, /* of one table */
    GS_MAX_DEVICES = 1024,
    GS_MAX_STREAMS = 1000000,
    GS_MAX_THREADS = 1000000,
    GS_MAX_APIS = 65535,           /* names of CUDA functions */
    GS_MAX_PROCESSES = 1024,       /* in one file */
    GS_MAX_JSON_DEPTH = 64,        /* arrays and objects */
    GS_MAX_VALUE_BYTES = 16 << 20, /* one text or row of a file */
    GS_MAX_NAME_BYTES = 16384,     /* longer names are shortened, not refused */
    GS_MAX_STACK_DEPTH = 2048,     /* deeper stacks lose their outer frames */
};

#endif
