/* The numbers by which CUPTI's records know a stream that the program names by its handle. */
#ifndef GS_CUPTI_FACTS_STREAMS_H
#define GS_CUPTI_FACTS_STREAMS_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t context, stream; /* 0 where not known */
} gs_stream_id;

/* One thread's. */
typedef struct {
    struct {
        CUstream handle;
        CUcontext current;
        unsigned losses;
        gs_stream_id id;
    } recent[32];
} gs_stream_cache;

/* Only as a call begins: by its end, another thread may have destroyed the stream. */
gs_stream_id gs_streams_identify(gs_stream_cache *cache, CUstream handle, CUcontext current,
                                 bool is_per_thread);
/* Before a stream or a context goes, since another may be given its handle. */
void gs_streams_forget(void);

#endif
