/* PyTorch's operators, from the names of the C++ functions that run them. */
#ifndef GS_MODEL_OPERATORS_H
#define GS_MODEL_OPERATORS_H

#include "util/names.h"

/* `aten::add_` for `at::_ops::add__Tensor::call(...)`; empty for a function of another kind. */
gs_name gs_operator_dispatched(const char *function);
/* Likewise for the function in which autograd notes the operator for the backward pass. */
gs_name gs_operator_recorded(const char *function);

#endif
