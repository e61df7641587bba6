libanalyzer_a_SOURCES += src/model/settings.h
