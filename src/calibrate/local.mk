libanalyzer_a_SOURCES += src/calibrate/cache.c src/calibrate/cache.h
