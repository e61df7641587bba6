#include "model/place.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FILE_NAME_LIMIT 120

/* Imported traces hold Windows paths too. An overlong name keeps its end. */
static const char *file_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    size_t length = strlen(name);
    if (length > FILE_NAME_LIMIT)
        for (name += length - FILE_NAME_LIMIT; (*name & 0xC0) == 0x80;)
            name++;
    return name;
}

/* Python's <module> and a framework's aten::item are not written as calls. */
static const char *call_mark(const char *function)
{
    return function[0] == '<' || strncmp(function, "aten::", strlen("aten::")) == 0 ? "" : "()";
}

gs_place_label gs_place_text(const gs_place *place)
{
    gs_place_label label = {""};
    if (gs_place_has_line(place))
        snprintf(label.text, sizeof label.text, "%s:%" PRId64, file_name(place->file), place->line);
    else if (place->function)
        snprintf(label.text, sizeof label.text, "%s%s", gs_name_function(place->function).text,
                 call_mark(place->function));
    else if (place->module)
        snprintf(label.text, sizeof label.text, "%s+0x%" PRIx64, file_name(place->module),
                 (uint64_t)place->offset);
    else if (place->file)
        snprintf(label.text, sizeof label.text, "%s", file_name(place->file));
    return label;
}

gs_place_label gs_place_full_text(const gs_place *place)
{
    gs_place_label label = gs_place_text(place);
    size_t used = strlen(label.text);
    if (place->function && gs_place_has_line(place))
        snprintf(label.text + used, sizeof label.text - used, " %s%s",
                 gs_name_function(place->function).text, call_mark(place->function));
    else if (place->function && place->module)
        snprintf(label.text + used, sizeof label.text - used, " in %s", file_name(place->module));
    return label;
}

static gs_name copy_text(int64_t direction)
{
    switch (direction) {
    case GS_HOST_TO_DEVICE:
        return (gs_name){"copy to device"};
    case GS_DEVICE_TO_HOST:
        return (gs_name){"copy to host"};
    case GS_DEVICE_TO_DEVICE:
        return (gs_name){"copy on device"};
    case GS_HOST_TO_HOST:
        return (gs_name){"copy on host"};
    case GS_PEER_TO_PEER:
        return (gs_name){"copy between devices"};
    default:
        return (gs_name){"copy"};
    }
}

gs_name gs_shape_text(const gs_shape_row *shape)
{
    switch (shape->kind) {
    case GS_OP_COPY:
        return copy_text(shape->direction);
    case GS_OP_MEMSET:
        return (gs_name){"memset"};
    case GS_OP_GRAPH:
        return (gs_name){"graph"};
    default:
        return shape->name && shape->name[0] ? gs_name_kernel(shape->name) : (gs_name){"kernel"};
    }
}
