#include "trial/plan_files.h"

#include "launch/child.h"
#include "symbols/object.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* They run the program that a later word names. */
#define LAUNCHERS "env mpiexec* mpirun* nice numactl python* srun taskset time timeout torchrun"
#define TRY_AGAIN "Make a plan for this build with 'gapscope try --save'."

static const char *build_id_of(gs_arena *arena, const char *path)
{
    gs_object object;
    if (!gs_object_open(&object, path))
        return NULL;
    const char *id = *object.build_id ? gs_arena_copy(arena, object.build_id) : NULL;
    gs_object_close(&object);
    return id;
}

/* -1, with errno, for all but a regular file: to open a pipe could block, or take its data. */
static int64_t size_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode) ? status.st_size : -1;
}

static const char *digest_of(gs_arena *arena, const char *path)
{
    FILE *stream = size_of(path) < 0 ? NULL : fopen(path, "rbe");
    if (!stream)
        return NULL;
    Bytef block[1 << 16];
    uLong sum = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        sum = crc32_z(sum, block, size);
    bool whole = !ferror(stream);
    fclose(stream);
    return whole ? gs_arena_print(arena, "%08lx", sum) : NULL;
}

static const char *identity_of(const gs_plan_file *file)
{
    return file->build_id ? file->build_id : file->digest;
}

/* Of the same kind as the file's; or NULL. */
static const char *identity_at(const gs_plan_file *file, gs_arena *arena, const char *path)
{
    return file->build_id ? build_id_of(arena, path) : digest_of(arena, path);
}

static bool is_at(const gs_plan_file *file, gs_arena *arena, const char *path)
{
    if (file->digest && file->size >= 0 && file->size != size_of(path))
        return false;
    const char *found = identity_at(file, arena, path);
    const char *wanted = identity_of(file);
    return found && wanted && strcmp(found, wanted) == 0;
}

static bool are_one_file(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The real path of what a word names, or NULL. A launcher finds its program on PATH too. */
static const char *named_by(gs_arena *arena, char *const *command, size_t word)
{
    const char *path = command[word];
    if (word == 0 || size_of(path) < 0)
        path = gs_child_locate(arena, path);
    char real[PATH_MAX];
    return path && realpath(path, real) ? gs_arena_copy(arena, real) : NULL;
}

static int identify(gs_plan_file *file, gs_arena *arena, const char *path, gs_error *error)
{
    *file = (gs_plan_file){path, build_id_of(arena, path), .size = size_of(path)};
    if (file->build_id || (file->digest = digest_of(arena, path)))
        return 0;
    return gs_fail(error, GS_BAD_CALL,
                   "cannot read %s, by which the plan would know this build: %s. Put the file "
                   "back, or record the program again.",
                   path, strerror(errno));
}

static bool holds(const gs_plan_file *file, const gs_plan_place *place)
{
    if (place->build_id && *place->build_id)
        return file->build_id && strcmp(file->build_id, place->build_id) == 0;
    return are_one_file(file->path, place->file);
}

const gs_plan_file *gs_plan_files_find(const gs_plan_files *files, const gs_plan_place *place)
{
    GS_EACH(file, *files)
        if (holds(file, place))
            return file;
    return NULL;
}

static int add_place(gs_plan_files *files, gs_arena *arena, const gs_plan_place *place,
                     char *const *command, gs_error *error)
{
    const char *named = NULL;
    for (size_t word = 0; command[word] && !named; word++) {
        const char *path = named_by(arena, command, word);
        if (path && holds(&(gs_plan_file){.path = path, build_id_of(arena, path)}, place))
            named = path;
    }
    gs_plan_file file;
    if (identify(&file, arena, named ? named : place->file, error) < 0)
        return -1;
    if (!holds(&file, place))
        return gs_fail(error, GS_BAD_CALL,
                       "%s has been rebuilt since it was recorded. Record the program again.",
                       place->file);
    file.in_command = named != NULL;
    GS_PUSH(*files, file);
    return 0;
}

static bool is_program(const char *word)
{
    return size_of(word) >= 0 && (gs_text_ends_with(word, ".py") || access(word, X_OK) == 0);
}

/* The first word that is no launcher, of those that name a program. */
static size_t program_word(char *const *command)
{
    size_t chosen = 0;
    for (size_t word = 1; command[word]; word++)
        if (gs_text_matches(LAUNCHERS, basename(command[chosen])) && is_program(command[word]))
            chosen = word;
    return chosen;
}

int gs_plan_files_gather(gs_plan_files *files, gs_arena *arena, const gs_plan *plan,
                         char *const *command, gs_error *error)
{
    GS_EACH(experiment, plan->experiments)
        GS_EACH(place, experiment->places)
            if (!gs_plan_files_find(files, place) &&
                add_place(files, arena, place, command, error) < 0)
                return -1;
    GS_EACH(file, *files)
        if (file->in_command)
            return 0;
    size_t word = program_word(command);
    const char *path = named_by(arena, command, word);
    gs_plan_file program;
    if (identify(&program, arena, path ? path : command[word], error) < 0)
        return -1;
    program.in_command = true;
    GS_PUSH(*files, program);
    return 0;
}

static const char *refuse_build(const gs_plan_file *file, gs_arena *arena, const char *path,
                                gs_error *error)
{
    const char *found = identity_at(file, arena, path);
    if (access(path, R_OK) != 0 || size_of(path) < 0)
        gs_fail(error, GS_BAD_CALL, "the plan is for a program that uses %s: %s. " TRY_AGAIN, path,
                strerror(errno));
    else
        gs_fail(
            error, GS_BAD_CALL,
            "the plan is for another build: %s has changed (its %s was %s, and is %s). " TRY_AGAIN,
            path, file->build_id ? "build id" : "digest", identity_of(file),
            found ? found : "missing");
    return NULL;
}

const char *gs_plan_file_locate(const gs_plan_file *file, gs_arena *arena, char *const *command,
                                gs_error *error)
{
    if (!file->in_command)
        return is_at(file, arena, file->path) ? file->path
                                              : refuse_build(file, arena, file->path, error);
    const char *namesake = NULL;
    for (size_t word = 0; command[word]; word++) {
        const char *path = named_by(arena, command, word);
        if (path && is_at(file, arena, path))
            return path;
        if (path && strcmp(basename(path), basename(file->path)) == 0)
            namesake = path;
    }
    if (namesake)
        return refuse_build(file, arena, namesake, error);
    gs_fail(error, GS_BAD_CALL,
            "the plan is for another build: no word of this command names %s or a copy of it. Run "
            "that program, or make a plan for this one with 'gapscope try --save'.",
            file->path);
    return NULL;
}
