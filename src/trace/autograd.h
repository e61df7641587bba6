/* What the names of frames say of PyTorch's autograd engine, in any kind of trace. */
#ifndef GS_TRACE_AUTOGRAD_H
#define GS_TRACE_AUTOGRAD_H

#include "trace/rows.h"
#include "util/names.h"

#include <stdbool.h>

/* The node of a function that is written in Python, whose native frame does not say which. */
#define GS_PYTHON_STEP "PyNode"

/* The step of a backward pass that a frame runs, such as AddmmBackward0; else empty. */
gs_name gs_autograd_step(gs_frame_kind kind, const char *function);
/* Whether it is a function that runs a backward pass and returns when that has ended. */
bool gs_autograd_starts_pass(gs_frame_kind kind, const char *function, const char *file);

#endif
