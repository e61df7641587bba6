#include "model/operators.h"

#include "util/numbers.h"
#include "util/text.h"

#include <string.h>

static gs_name name_after(const char *function, const char *scope)
{
    gs_name name = {""};
    if (!gs_text_starts_with(function, scope))
        return name;
    function += strlen(scope);
    size_t length = strncmp(function, "to_", 3) == 0
                        ? 2
                        : strspn(function, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length && function[length] >= 'A' && function[length] <= 'Z')
        length--;
    (void)snprintf(name.text, sizeof name.text, "aten::%.*s", (int)gs_min((int64_t)length, 80),
                   function);
    return name;
}

gs_name gs_operator_dispatched(const char *function)
{
    return name_after(function, "at::_ops::");
}

gs_name gs_operator_recorded(const char *function)
{
    return name_after(function, "torch::autograd::VariableType::(anonymous namespace)::");
}
