/* What CUPTI calls on the program's threads as they enter and leave CUDA. */
#ifndef GS_CUPTI_CALLBACKS_H
#define GS_CUPTI_CALLBACKS_H

#include "cupti/library.h"

void CUPTIAPI gs_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void *data);
/* Turns on the callbacks that stay on while recording is paused. */
void gs_callbacks_start(CUpti_SubscriberHandle subscriber);
/* This thread is inside cuInit, which began before there were callbacks. */
void gs_callbacks_await_driver(int64_t since);

#endif
