/* Nsight Systems' SQLite exports, from 2021 on. */
#ifndef GS_IMPORT_NSYS_H
#define GS_IMPORT_NSYS_H

#include "trace/database.h"
#include "trace/rows.h"
#include "util/numbers.h"

bool gs_nsys_recognises(gs_database *database);
/* Adds the ids of the processes that used CUDA, in ascending order. */
int gs_nsys_list_processes(gs_database *database, gs_values *processes);
/* Passes on the rows of one of them. If the sink refuses one, the error is left alone. */
int gs_nsys_copy(gs_database *database, const gs_values *processes, size_t process, gs_sink *sink);

#endif
