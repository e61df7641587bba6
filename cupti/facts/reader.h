/* Facts are read from the parameters of the driver's functions, which the runtime's all call. */
#ifndef GS_CUPTI_FACTS_READER_H
#define GS_CUPTI_FACTS_READER_H

#include "cupti/facts/arguments.h"
#include "cupti/facts/streams.h"
#include "cupti/library.h"
#include "trace/rows.h"

/* What the readers keep for one thread. */
typedef struct {
    int64_t thread;
    gs_argument_state arguments;
    gs_stream_cache streams;
    gs_stream_id stream; /* that the open call has named */
    gs_map transfer_uses;
    gs_node_kind added_node; /* by the call with the correlation `added_in` */
    int64_t added_in;
} gs_fact_state;

typedef struct {
    const CUpti_CallbackData *data;
    const void *parameters;
    gs_fact_state *state; /* NULL during a pause */
    bool is_per_thread;   /* the null stream is the thread's own */
    bool may_be_captured;
} gs_driver_call;

typedef void gs_read_call(const gs_driver_call *call);

typedef struct {
    const char *function; /* with its version, and without _ptsz or _ptds */
    gs_read_call *after;  /* once the call has succeeded; or NULL */
    gs_read_call *before; /* or NULL */
} gs_fact_reader;

/* An empty reader ends each list. The first two are read during a pause too. */
extern const gs_fact_reader gs_memory_readers[], gs_setting_readers[], gs_link_readers[],
    gs_node_readers[], gs_argument_readers[], gs_transfer_readers[];

#endif
