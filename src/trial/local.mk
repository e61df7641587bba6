libanalyzer_a_SOURCES += src/trial/orders.c src/trial/orders.h
libanalyzer_a_SOURCES += src/trial/plan.c src/trial/plan.h
libanalyzer_a_SOURCES += src/trial/plan_files.c src/trial/plan_files.h
libanalyzer_a_SOURCES += src/trial/plan_format.h src/trial/plan_read.c src/trial/plan_write.c
libanalyzer_a_SOURCES += src/trial/trials.c src/trial/trials.h
libanalyzer_a_SOURCES += src/trial/places.c src/trial/places.h
libanalyzer_a_SOURCES += src/trial/graph_fit.c src/trial/graph_fit.h
libanalyzer_a_SOURCES += src/trial/laps.c src/trial/laps.h
libanalyzer_a_SOURCES += src/trial/predict.c src/trial/predict.h
libanalyzer_a_SOURCES += src/trial/choose.c src/trial/choose.h
libanalyzer_a_SOURCES += src/trial/family.c src/trial/family.h
libanalyzer_a_SOURCES += src/trial/guard.c src/trial/guard.h
libanalyzer_a_SOURCES += src/trial/input.c src/trial/input.h
libanalyzer_a_SOURCES += src/trial/runner.c src/trial/runner.h
libanalyzer_a_SOURCES += src/trial/measure.c src/trial/measure.h
libanalyzer_a_SOURCES += src/trial/tallies.c src/trial/tallies.h
libanalyzer_a_SOURCES += src/trial/judge.c src/trial/judge.h
libanalyzer_a_SOURCES += src/trial/rounds.c src/trial/rounds.h
libanalyzer_a_SOURCES += src/trial/show_json.c src/trial/show_text.c src/trial/show.h

include src/trial/preload/local.mk
