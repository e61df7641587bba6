/* What calls and launches cost on the traced machine, and how much of that is the tracer's. */
#ifndef GS_MODEL_COSTS_H
#define GS_MODEL_COSTS_H

#include <stdbool.h>
#include <stdint.h>

struct gs_model;

typedef struct {
    bool calibrated;
} gs_costs;

#endif
