bin_PROGRAMS += gapscope
gapscope_LDADD = $(ANALYZER_LIBS)
gapscope_DEPENDENCIES = libanalyzer.a
gapscope_SOURCES = src/cli/main.c
gapscope_SOURCES += src/cli/command.c src/cli/command.h
gapscope_SOURCES += src/cli/calibrate.c
gapscope_SOURCES += src/cli/import.c
gapscope_SOURCES += src/cli/record.c src/cli/record.h
