libanalyzer_a_SOURCES += src/trace/rows.h
libanalyzer_a_SOURCES += src/trace/trace.h
