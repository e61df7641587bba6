#include "util/demangle.h"

#include <string.h>

/* From the C++ ABI, whose header is not C. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *gs_demangle(const char *name)
{
    /* Without this test, a C function named `f` would come back as the type `float`. */
    return strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
}
