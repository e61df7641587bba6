libanalyzer_a_SOURCES += src/analysis/analysis.c src/analysis/analysis.h
libanalyzer_a_SOURCES += src/analysis/loop_summary.c src/analysis/loop_summary.h
libanalyzer_a_SOURCES += src/analysis/notes.c src/analysis/notes.h
libanalyzer_a_SOURCES += src/analysis/picture.c src/analysis/picture.h
libanalyzer_a_SOURCES += src/analysis/rank.c src/analysis/rank.h
libanalyzer_a_SOURCES += src/analysis/search.c src/analysis/search.h
libanalyzer_a_SOURCES += src/analysis/summary.c src/analysis/summary.h
libanalyzer_a_SOURCES += src/analysis/verdict.c src/analysis/verdict.h
