libanalyzer_a_SOURCES += src/rules/jitter.c src/rules/jitter.h
libanalyzer_a_SOURCES += src/rules/jitter_evidence.c src/rules/jitter_evidence.h
libanalyzer_a_SOURCES += src/rules/jitter_findings.c src/rules/jitter_findings.h
libanalyzer_a_SOURCES += src/rules/straggler.h
libanalyzer_a_SOURCES += src/rules/straggler.c
libanalyzer_a_SOURCES += src/rules/straggler_arrivals.c
libanalyzer_a_SOURCES += src/rules/straggler_meetings.c
