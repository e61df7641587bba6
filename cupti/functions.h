/* The runtime and driver functions that the loaded CUPTI knows, and how each is recorded. */
#ifndef GS_CUPTI_FUNCTIONS_H
#define GS_CUPTI_FUNCTIONS_H

#include "cupti/facts/reader.h"

#include <stdbool.h>

enum {
    GS_FUNCTIONS_PER_DOMAIN = 2048,
    GS_FUNCTION_COUNT = 2 * GS_FUNCTIONS_PER_DOMAIN
};

typedef enum {
    GS_ROLE_IGNORED, /* unknown, or too cheap to be worth a callback */
    GS_ROLE_PLAIN,
    GS_ROLE_LAUNCH,
    GS_ROLE_OTHER_WORK, /* a copy, a memset or a graph */
    GS_ROLE_CREATE_CONTEXT,
    GS_ROLE_DESTROY_CONTEXT,
    GS_ROLE_MAKE_GRAPH, /* from here on, their callbacks stay on during a pause */
    GS_ROLE_MAKE_CONDITION,
    GS_ROLE_BEGIN_CAPTURE,
    GS_ROLE_END_CAPTURE,
    GS_ROLE_PROFILER_START,
    GS_ROLE_PROFILER_STOP,
} gs_role;

typedef struct {
    const char *name; /* with no version suffix */
    gs_role role;
    const gs_fact_reader *reader; /* or NULL */
    bool is_lasting;              /* its callbacks stay on during a pause */
    bool is_per_thread;           /* its null stream is the thread's own */
    gs_node_kind node_kind;
} gs_function;

/* By number. Constant after gs_functions_load. */
extern gs_function gs_functions[GS_FUNCTION_COUNT];

/* With `is_light`, the arguments of launches and the bytes of copies are left alone. */
void gs_functions_load(bool is_light);
/* Turns on the callbacks that stay on during a pause. */
void gs_functions_enable_lasting(CUpti_SubscriberHandle subscriber);
/* Switches all others. */
void gs_functions_enable(CUpti_SubscriberHandle subscriber, bool on);

/* The two domains' ids overlap, so a function's number holds both. */
static inline uint32_t gs_function_number(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? GS_FUNCTIONS_PER_DOMAIN : 0) +
           id % GS_FUNCTIONS_PER_DOMAIN;
}

#endif
