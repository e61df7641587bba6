/* A look into the GPU code that a program loads. */
#ifndef GS_CUPTI_CUBIN_H
#define GS_CUPTI_CUBIN_H

#include <stdbool.h>
#include <stddef.h>

/* Whether its symbols name the device runtime's launch. It reads nothing outside the image. */
bool gs_cubin_launches_kernels(const char *image, size_t size);
/* The size of all its __managed__ variables. */
size_t gs_cubin_managed_bytes(const char *image, size_t size);

#endif
