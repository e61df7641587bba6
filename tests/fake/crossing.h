/* How the fake driver's functions tell the fake CUPTI that they begin and end. */
#ifndef GS_TESTS_FAKE_CROSSING_H
#define GS_TESTS_FAKE_CROSSING_H

#include "tests/fake/fake.h"

CUresult fake_cross(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site,
                    const void *parameters);

#define CROSS(function, site, parameters)                                                          \
    fake_cross(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##function, site, parameters)
#define ENTER(function, ...)                                                                       \
    const function##_params parameters = {__VA_ARGS__};                                            \
    CROSS(function, CUPTI_API_ENTER, &parameters)
#define LEAVE(function) CROSS(function, CUPTI_API_EXIT, &parameters)

#endif
