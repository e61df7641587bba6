/* Runs the probe in child processes, untraced and under the recorder, and joins their figures. */
#ifndef GS_CALIBRATE_CALIBRATE_H
#define GS_CALIBRATE_CALIBRATE_H

#include "calibrate/probe.h"

/* What the children do: measures this process, and prints the figures for the parent. */
int gs_calibrate_print_probe(gs_error *error);

/* The medians over `rounds` processes of each kind. A figure taken under the recorder is named
 * traced_NAME, and one under its light mode traced_NAME_light. */
int gs_calibrate_machine(gs_calibration *costs, char gpu[GS_GPU_NAME_SIZE], int64_t rounds,
                         gs_error *error);

#endif
