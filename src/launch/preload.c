#include "launch/preload.h"

#include "util/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const gs_preloaded gs_recorder_library = {"the recorder", "libgapscope.so",
                                          "libgapscope-recorder.so"};

const char *gs_preload_find(gs_arena *arena, const gs_preloaded *library, gs_error *error)
{
    char command[PATH_MAX], found[PATH_MAX];
    const char *home = realpath("/proc/self/exe", command) ? dirname(command) : GS_LIBDIR;
    const char *libdir_name = strrchr(GS_LIBDIR, '/') + 1;
    const char *folders[] = {home, gs_arena_print(arena, "%s/../lib", home),
                             gs_arena_print(arena, "%s/../%s", home, libdir_name), GS_LIBDIR};
    for (size_t i = 0; i < GS_COUNT(folders); i++)
        if (realpath(gs_arena_print(arena, "%s/%s", folders[i], library->shim), found))
            return gs_arena_copy(arena, found);
    gs_fail(error, GS_BAD_CALL,
            "%s, %s, is not in %s, %s/../lib or %s. A build without a CUDA "
            "toolkit has only the analyzer: configure with --with-cuda=DIR, or use the bundle.",
            library->role, library->shim, home, home, GS_LIBDIR);
    return NULL;
}

const char *gs_preload_find_whole(gs_arena *arena, const gs_preloaded *library, gs_error *error)
{
    const char *shim = gs_preload_find(arena, library, error), *folder = NULL;
    if (!shim)
        return NULL;
    static const char *const places[] = {"", PACKAGE "/"};
    for (size_t i = 0; i < GS_COUNT(places); i++) {
        folder =
            gs_arena_print(arena, "%.*s%s", (int)(strrchr(shim, '/') + 1 - shim), shim, places[i]);
        if (access(gs_arena_print(arena, "%s%s", folder, library->core), R_OK) == 0)
            return shim;
    }
    gs_fail(error, GS_BAD_CALL, "%s is not in %s. Install or unpack gapscope again.", library->core,
            folder);
    return NULL;
}

static bool make_private_folder(const char *path)
{
    struct stat status;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* LD_PRELOAD has no way to quote a space or a colon. The link is to the folder, so that the library
 * finds its neighbours; and it stays, since the program's children can outlive us. */
static const char *plain_path(gs_arena *arena, const char *library, gs_error *error)
{
    const char *temporary = getenv("TMPDIR"), *name = strrchr(library, '/');
    if (!temporary || *temporary != '/' || strpbrk(temporary, " :"))
        temporary = "/tmp";
    const char *target = gs_arena_print(arena, "%.*s", (int)(name - library), library);
    const char *links = gs_arena_print(arena, "%s/gapscope-links-%u", temporary, geteuid());
    const char *link = gs_arena_print(arena, "%s/%016" PRIx64, links, gs_hash_text(0, target));
    if (make_private_folder(links) && (symlink(target, link) == 0 || errno == EEXIST))
        return gs_arena_print(arena, "%s%s", link, name);
    gs_fail(error, GS_BAD_CALL,
            "LD_PRELOAD cannot hold the space or colon in %s, and a link to it cannot be made in "
            "%s: %s. Move gapscope, or set TMPDIR.",
            library, links, strerror(errno));
    return NULL;
}

static void join_variable(gs_arena *arena, const char *name, const char *first, const char *second)
{
    bool both = first && *first && second && *second;
    setenv(
        name,
        gs_arena_print(arena, "%s%s%s", first ? first : "", both ? ":" : "", second ? second : ""),
        1);
}

int gs_preload_add(const gs_preloaded *library, gs_error *error)
{
    gs_arena arena = {0};
    const char *shim = gs_preload_find(&arena, library, error);
    if (shim && strpbrk(shim, " :"))
        shim = plain_path(&arena, shim, error);
    if (shim) {
        join_variable(&arena, "LD_PRELOAD", getenv("LD_PRELOAD"), shim);
        /* A program built with AddressSanitizer otherwise refuses to start behind a preload. */
        join_variable(&arena, "ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
    }
    gs_arena_free(&arena);
    return shim ? 0 : -1;
}
