#include "cupti/throttle.h"

#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gs_throttle_read(gs_throttle_row *row, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has_quota = false;
    char line[128];
    while (fgets(line, sizeof line, file)) {
        char *rest = line, *key = strsep(&rest, " ");
        int64_t value = rest ? strtoll(rest, NULL, 10) : 0;
        if (strcmp(key, "nr_periods") == 0)
            has_quota = value > 0;
        else if (strcmp(key, "nr_throttled") == 0)
            row->periods = value;
        else if (strcmp(key, "throttled_usec") == 0)
            row->throttled_ns = value * GS_US;
        else if (strcmp(key, "throttled_time") == 0)
            row->throttled_ns = value;
    }
    fclose(file);
    return has_quota;
}

/* A container may see only the end of its own path, so the search goes up to the root. */
static bool find_above(char path[PATH_MAX], const char *root, const char *controller, char *group)
{
    for (char *slash = group; slash;) {
        gs_throttle_row row;
        snprintf(path, PATH_MAX, "%s%s%s/cpu.stat", root, controller, group);
        if (gs_throttle_read(&row, path))
            return true;
        slash = strrchr(group, '/');
        if (slash)
            *slash = '\0';
    }
    return false;
}

static bool names_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

bool gs_throttle_find(char path[PATH_MAX], const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return false;
    bool found = false;
    char line[PATH_MAX];
    while (!found && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line; /* ID:CONTROLLERS:GROUP, with no controllers in version 2 */
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            found = find_above(path, root, "", group);
        else if (group && names_cpu(controllers))
            found = find_above(path, root, "/cpu", group);
    }
    fclose(file);
    return found;
}
