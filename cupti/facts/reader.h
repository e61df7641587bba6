/* Facts are read from the parameters of the driver's functions, which the runtime's all call. */
#ifndef GS_CUPTI_FACTS_READER_H
#define GS_CUPTI_FACTS_READER_H

#include "cupti/library.h"

#include <stdbool.h>

typedef struct {
    const void *parameters;
    int64_t correlation;
} gs_driver_call;

typedef void gs_read_call(const gs_driver_call *call);

/* Each file here has a list of these, which an empty one ends. */
typedef struct {
    const char *function; /* with its version, and without _ptsz or _ptds */
    gs_read_call *after;  /* once the call has succeeded */
    gs_read_call *before; /* or NULL */
} gs_fact_reader;

extern const gs_fact_reader gs_memory_readers[];

#endif
