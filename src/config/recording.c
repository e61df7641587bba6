#include "config/recording_fields.h"

const gs_field gs_recording_fields[] = {
    GS_FIELD(gs_recording, output, PATH),         GS_FIELD(gs_recording, cupti, PATH),
    GS_FIELD(gs_recording, loop, LOOP),           GS_FIELD(gs_recording, writer_cpus, CPUS),
    GS_FIELD(gs_recording, delay, TIME),          GS_FIELD(gs_recording, duration, TIME),
    GS_FIELD(gs_recording, ring, TIME),           GS_FIELD(gs_recording, deadline, TIME),
    GS_FIELD(gs_recording, max_size, SIZE),       GS_FIELD(gs_recording, graph_nodes, SWITCH),
    GS_FIELD(gs_recording, light, SWITCH),        GS_FIELD(gs_recording, paused, SWITCH),
    GS_FIELD(gs_recording, sample, SWITCH),       GS_FIELD(gs_recording, gpu_clocks, SWITCH),
    GS_FIELD(gs_recording, migrations, SWITCH),   GS_FIELD(gs_recording, submit_times, SWITCH),
    GS_FIELD(gs_recording, python_lines, SWITCH), {0},
};

int gs_recording_read(gs_recording *recording, gs_document *document, gs_error *error)
{
    *recording = (gs_recording){.python_lines = true};
    gs_sections sections;
    if (gs_sections_read(document, &sections, error) < 0)
        return -1;
    return gs_fields_read(document, sections.record, gs_recording_fields, recording, error);
}

int gs_recording_load(gs_recording *recording, gs_error *error)
{
    gs_document document;
    if (gs_document_load(&document, NULL, error) < 0)
        return -1;
    int result = gs_recording_read(recording, &document, error);
    gs_document_free(&document);
    for (const gs_field *field = gs_recording_fields; result == 0 && field->key; field++)
        result = gs_field_set_from_variable(field, recording, error);
    return result;
}
