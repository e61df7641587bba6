/* The files that tie a plan to one build of a program. */
#ifndef GS_TRIAL_PLAN_FILES_H
#define GS_TRIAL_PLAN_FILES_H

#include "trial/plan.h"

/* A file is known by its build id, or else by the CRC-32 of its contents. Both are hexadecimal. */
typedef struct {
    const char *path;
    const char *build_id, *digest; /* one of them is NULL */
    int64_t size;                  /* with a digest, to pass over other files unread; or -1 */
    bool in_command;               /* a word of the command names it, wherever it lies */
} gs_plan_file;

typedef GS_LIST(gs_plan_file) gs_plan_files;

/* Lists the places' files, and the program itself if the command names none of those. */
int gs_plan_files_gather(gs_plan_files *files, gs_arena *arena, const gs_plan *plan,
                         char *const *command, gs_error *error);
/* The one that holds the place, or NULL. */
const gs_plan_file *gs_plan_files_find(const gs_plan_files *files, const gs_plan_place *place);
/* Where the file lies when `command` runs; or NULL, if that is another build. */
const char *gs_plan_file_locate(const gs_plan_file *file, gs_arena *arena, char *const *command,
                                gs_error *error);

#endif
