/* The executable and libraries that return addresses lie in. For the collector. */
#ifndef GS_CUPTI_MODULES_H
#define GS_CUPTI_MODULES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t module;  /* 0 outside any, as in compiled code */
    int64_t address; /* as the module's file numbers it */
    bool is_tracer;  /* in the recorder, CUPTI, the driver or a sanitizer */
} gs_code_place;

/* Catches up with the libraries that have been loaded and unloaded. */
void gs_modules_refresh(void);
/* Stores the module's row when it is first needed. */
gs_code_place gs_modules_find(uintptr_t address);

#endif
