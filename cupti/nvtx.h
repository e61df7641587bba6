/* NVTX ranges and marks. They are taken from NVTX itself and not through CUPTI, so that a range may
 * begin before CUDA starts and is never held back behind a running kernel. */
#ifndef GS_CUPTI_NVTX_H
#define GS_CUPTI_NVTX_H

#include "cupti/entry.h"

int gs_nvtx_attach(gs_nvtx_tables *tables);
int gs_nvtx_attach_extension(void *extension);

#endif
