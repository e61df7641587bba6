libanalyzer_a_SOURCES += src/calibrate/cache.c src/calibrate/cache.h
libanalyzer_a_SOURCES += src/calibrate/calibrate.c src/calibrate/calibrate.h
libanalyzer_a_SOURCES += src/calibrate/driver.c src/calibrate/driver.h
libanalyzer_a_SOURCES += src/calibrate/probe.c src/calibrate/probe.h
