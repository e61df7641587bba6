libanalyzer_a_SOURCES += src/symbols/symbols.h src/symbols/resolve.c src/symbols/store.c
libanalyzer_a_SOURCES += src/symbols/debug_info.c src/symbols/debug_info.h
libanalyzer_a_SOURCES += src/symbols/function_names.c src/symbols/function_names.h
libanalyzer_a_SOURCES += src/symbols/object.c src/symbols/object.h
libanalyzer_a_SOURCES += src/symbols/ranges.c src/symbols/ranges.h
libanalyzer_a_SOURCES += src/symbols/resolver.c src/symbols/resolver.h
