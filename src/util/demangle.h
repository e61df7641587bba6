/* C++ symbol names as source code spells them. Safe inside a traced program. Needs -lsupc++. */
#ifndef GS_UTIL_DEMANGLE_H
#define GS_UTIL_DEMANGLE_H

/* A string to free, or NULL where `name` is not a mangled name. */
char *gs_demangle(const char *name);

#endif
