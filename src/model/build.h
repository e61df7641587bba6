/* Runs the model's passes, each on the results of those before it. */
#ifndef GS_MODEL_BUILD_H
#define GS_MODEL_BUILD_H

#include "model/model.h"

/* `trace`, `settings` and `foreign` (merged spans on this trace's clock) outlive the model. Fails
 * for a window or a loop that the trace does not have; the model must be freed even then. */
int gs_model_build(gs_model *model, const gs_trace *trace, const gs_settings *settings,
                   const gs_spans *foreign, gs_error *error);
void gs_model_free(gs_model *model);

#endif
