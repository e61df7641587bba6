/* What the program sets on devices, contexts and pools, and what the devices are like. */
#ifndef GS_CUPTI_FACTS_SETTINGS_H
#define GS_CUPTI_FACTS_SETTINGS_H

#include "trace/rows.h"

void gs_settings_put(gs_setting_name name, int64_t object, int64_t value);
/* Inside a CUDA call, once the driver has started. */
void gs_settings_describe_devices(void);

#endif
