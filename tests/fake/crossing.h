/* How a driver's functions tell the fake CUPTI that they begin and end, and what the GPU did. */
#ifndef GS_TESTS_FAKE_CROSSING_H
#define GS_TESTS_FAKE_CROSSING_H

#include "tests/fake/fake.h"

extern const fake_tool *_Atomic fake_attached;
extern _Atomic uint32_t fake_context;
extern _Atomic uint64_t fake_free_at; /* when the GPU will have finished */
extern _Atomic CUresult fake_result;  /* of every call */
extern _Thread_local uint32_t fake_correlation;

/* Loads the library that CUDA_INJECTION64_PATH names. */
void fake_start(void);
void fake_announce_context(void);
void fake_call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
CUresult fake_cross(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site,
                    const void *parameters);

#define CROSS(function, site, parameters)                                                          \
    fake_cross(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##function, site, parameters)
#define ENTER(function, ...)                                                                       \
    const function##_params parameters = {__VA_ARGS__};                                            \
    CROSS(function, CUPTI_API_ENTER, &parameters)
#define LEAVE(function) CROSS(function, CUPTI_API_EXIT, &parameters)

/* The fields that later releases have appended are zero. */
#define RECORD(done, type, name, ...)                                                              \
    do {                                                                                           \
        struct {                                                                                   \
            type known;                                                                            \
            uint64_t appended[2];                                                                  \
        } record = {{.kind = CUPTI_ACTIVITY_KIND_##name, __VA_ARGS__}};                            \
        if (fake_attached)                                                                         \
            fake_attached->record(&record, sizeof record, done);                                   \
    } while (0)
#define ON_STREAM(span, id)                                                                        \
    .start = (span).start, .end = (span).end, .contextId = fake_context, .streamId = (id),         \
    .correlationId = fake_correlation

typedef struct {
    uint64_t start, end;
} fake_span;

fake_span fake_schedule(uint64_t duration);

#endif
