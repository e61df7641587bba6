libanalyzer_a_SOURCES += src/launch/autopsy.c src/launch/autopsy.h
libanalyzer_a_SOURCES += src/launch/child.c src/launch/child.h
libanalyzer_a_SOURCES += src/launch/folder.c src/launch/folder.h
libanalyzer_a_SOURCES += src/launch/preload.c src/launch/preload.h
