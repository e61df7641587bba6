/* What CUPTI says of modules, streams and graph nodes as they come and go, even during a pause. */
#ifndef GS_CUPTI_RESOURCES_H
#define GS_CUPTI_RESOURCES_H

#include "cupti/library.h"

#include <stdbool.h>

void gs_resources_enable(CUpti_SubscriberHandle subscriber);
void gs_resources_see(CUpti_CallbackId id, const CUpti_ResourceData *data);
/* Whether a module that can launch kernels from the GPU has been loaded. */
bool gs_resources_saw_device_launch(void);

#endif
