#include "report/page/excerpt.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_SIZE (8 << 20)
#define MAX_LINE_SIZE 240
#define LINES_BEFORE 4
#define LINES_AFTER 3

static bool is_source_name(const char *path)
{
    static const char *const endings[] = {
        "c",   "cc",  "cpp", "cxx", "c++", "cu",  "cuh", "h",   "hh",  "hpp", "hxx", "inl", "ipp",
        "tcc", "hip", "py",  "pyx", "f",   "f90", "f95", "f03", "f08", "cuf", "jl",  "rs",  "go"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < GS_COUNT(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0)
            return true;
    return false;
}

static bool is_modest_file(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size <= MAX_FILE_SIZE;
}

/* Checked before opening too, as opening a device can have effects of its own. */
static FILE *open_source(const char *path, struct stat *status)
{
    char real[PATH_MAX];
    if (!realpath(path, real) || !is_source_name(real) || stat(real, status) != 0 ||
        !is_modest_file(status))
        return NULL;
    int descriptor = open(real, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    FILE *file =
        fstat(descriptor, status) == 0 && is_modest_file(status) ? fdopen(descriptor, "r") : NULL;
    if (!file)
        close(descriptor);
    return file;
}

gs_excerpt_outcome gs_excerpt_read(gs_excerpt *source, gs_arena *arena, const gs_place *place)
{
    struct stat status;
    FILE *file = open_source(place->file, &status);
    if (!file)
        return GS_EXCERPT_NO_FILE;
    *source = (gs_excerpt){.first_line = gs_max(1, place->line - LINES_BEFORE),
                           .text = "",
                           .modified = gs_clamp(status.st_mtim.tv_sec, 0, INT64_MAX / GS_SECOND) *
                                       GS_SECOND};
    char *line = NULL;
    size_t capacity = 0;
    int64_t number = 0;
    while (number - LINES_AFTER < place->line && getline(&line, &capacity, file) > 0) {
        if (++number < source->first_line)
            continue;
        int64_t length = (int64_t)strcspn(line, "\r\n");
        source->text =
            gs_arena_print(arena, "%s%.*s%s\n", source->text, (int)gs_min(length, MAX_LINE_SIZE),
                           line, length > MAX_LINE_SIZE ? "..." : "");
    }
    free(line);
    fclose(file);
    return number >= place->line ? GS_EXCERPT_READ : GS_EXCERPT_NO_LINE;
}
