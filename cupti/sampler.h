/* --sample: a timer signal for each thread that calls CUDA. */
#ifndef GS_CUPTI_SAMPLER_H
#define GS_CUPTI_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct {
    bool is_running;
    timer_t timer;
} gs_sampler;

/* False if no signal is free. */
bool gs_samplers_start(void);
/* Takes a zeroed sampler, on the thread that it is for. Nothing happens without the start. */
void gs_sampler_open(gs_sampler *sampler, int64_t thread);
void gs_sampler_close(gs_sampler *sampler);

#endif
