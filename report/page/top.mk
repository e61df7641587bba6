libanalyzer_a_SOURCES += report/page/top.c
EMBEDDED += report/page/top.js
