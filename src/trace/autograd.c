#include "trace/autograd.h"

#include "util/numbers.h"
#include "util/text.h"

#include <string.h>

#define NAMESPACE "torch::autograd::"

static const char *after(const char *text, const char *prefix)
{
    return gs_text_starts_with(text, prefix) ? text + strlen(prefix) : text;
}

/* The class whose name fills the first `length` bytes, without its scopes. The node of a function
 * that is written in C++ is named as that of one in Python would be. */
static gs_name name_class(const char *class, size_t length)
{
    const char *start = after(class, NAMESPACE "CppNode<");
    bool is_custom = start != class;
    const char *end = start + strcspn(start, "<>");
    if (end > class + length)
        end = class + length;
    const char *colon = memrchr(start, ':', (size_t)(end - start));
    start = colon ? colon + 1 : start;
    gs_name name;
    (void)snprintf(name.text, sizeof name.text, "%.*s%s", (int)gs_min(end - start, 80), start,
                   is_custom ? "Backward" : "");
    gs_utf8_repair(name.text);
    return name;
}

gs_name gs_autograd_step(gs_frame_kind kind, const char *function)
{
    if (kind == GS_FRAME_OPERATOR) {
        const char *node = after(function, "autograd::engine::evaluate_function: ");
        if (node != function ||
            gs_text_matches(NAMESPACE "* [A-Z_]*Backward [A-Z_]*Backward[0-9]*", node))
            return name_class(node, strlen(node));
    } else if (kind == GS_FRAME_NATIVE && gs_text_starts_with(function, NAMESPACE)) {
        const char *end = strstr(function, "::apply(");
        /* Function::apply is the forward half of a function written in C++. */
        if (end && !gs_text_starts_with(function, NAMESPACE "Function<"))
            return name_class(function, (size_t)(end - function));
    }
    return (gs_name){""};
}

bool gs_autograd_starts_pass(gs_frame_kind kind, const char *function, const char *file)
{
    if (kind == GS_FRAME_PYTHON)
        return (strcmp(after(function, "_engine_run_"), "backward") == 0 ||
                strcmp(function, "grad") == 0) &&
               gs_text_matches("*torch/_tensor.py *torch/tensor.py *torch/autograd/__init__.py "
                               "*torch/autograd/graph.py",
                               file);
    return kind == GS_FRAME_NATIVE &&
           (gs_text_starts_with(function, NAMESPACE) ||
            gs_text_starts_with(function, "at::Tensor::")) &&
           gs_text_matches("at::Tensor::backward at::Tensor::_backward " NAMESPACE
                           "backward " NAMESPACE "grad " NAMESPACE "*Engine::execute",
                           gs_name_function(function).text);
}
