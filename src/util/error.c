#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

int gs_fail(gs_error *error, gs_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->status = status;
    return -1;
}
