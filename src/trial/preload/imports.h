/* Modules that are linked with the driver call it through their own tables of addresses. Rewriting
 * those needs no list of the driver's functions, so it also covers ones newer than gapscope. */
#ifndef GS_TRIAL_PRELOAD_IMPORTS_H
#define GS_TRIAL_PRELOAD_IMPORTS_H

#include <stdbool.h>

/* Deals with the modules that have been loaded since the last time, once the driver is among them
 * and `prepare` has returned true. `replacement` gives a function's new address, or NULL. */
void gs_imports_replace(bool (*prepare)(void), void *(*replacement)(const char *name));

#endif
