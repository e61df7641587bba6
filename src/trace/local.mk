libanalyzer_a_SOURCES += src/trace/rows.h
libanalyzer_a_SOURCES += src/trace/trace.h
libanalyzer_a_SOURCES += src/trace/schema.c src/trace/schema.h
libanalyzer_a_SOURCES += src/trace/writer.c src/trace/writer.h
