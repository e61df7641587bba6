libanalyzer_a_SOURCES += src/trial/orders.c src/trial/orders.h

include src/trial/plan.mk
include src/trial/try.mk
include src/trial/preload/local.mk
