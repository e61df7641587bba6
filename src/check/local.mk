libanalyzer_a_SOURCES += src/check/gates.c src/check/gates.h
libanalyzer_a_SOURCES += src/check/initial.c
libanalyzer_a_SOURCES += src/check/initial_selection.c
libanalyzer_a_SOURCES += src/check/results.c
