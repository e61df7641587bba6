libanalyzer_a_SOURCES += src/trial/plan.c src/trial/plan.h
libanalyzer_a_SOURCES += src/trial/plan_files.c src/trial/plan_files.h
libanalyzer_a_SOURCES += src/trial/plan_format.h src/trial/plan_read.c src/trial/plan_write.c
