libanalyzer_a_SOURCES += report/top/top.h
libanalyzer_a_SOURCES += report/top/csv.c
libanalyzer_a_SOURCES += report/top/folded.c
libanalyzer_a_SOURCES += report/top/json.c
libanalyzer_a_SOURCES += report/top/text.c
libanalyzer_a_SOURCES += report/top/words.c report/top/words.h
