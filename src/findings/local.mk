libanalyzer_a_SOURCES += src/findings/capacity.c src/findings/capacity.h
libanalyzer_a_SOURCES += src/findings/finding.c src/findings/finding.h
libanalyzer_a_SOURCES += src/findings/process.h
libanalyzer_a_SOURCES += src/findings/rule.c src/findings/rule.h
libanalyzer_a_SOURCES += src/findings/runs.c src/findings/runs.h
libanalyzer_a_SOURCES += src/findings/stalls.c src/findings/stalls.h
libanalyzer_a_SOURCES += src/findings/verdict_kind.h
