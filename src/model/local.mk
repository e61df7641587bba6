libanalyzer_a_SOURCES += src/model/settings.h
libanalyzer_a_SOURCES += src/model/place.c src/model/place.h
