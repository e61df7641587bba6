libanalyzer_a_SOURCES += src/trial/plan.h
