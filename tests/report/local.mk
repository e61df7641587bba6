EXTRA_DIST += tests/report/conftest.py tests/report/test_diff.py tests/report/test_json.py
EXTRA_DIST += tests/report/test_explain.py
EXTRA_DIST += tests/report/test_output.py tests/report/test_perfetto.py
EXTRA_DIST += tests/browser/browser.js tests/browser/page.test.js tests/browser/test_page.py
EXTRA_DIST += tests/browser/conftest.py tests/browser/pages.js
EXTRA_DIST += tests/browser/findings.test.js tests/browser/test_findings.py
EXTRA_DIST += tests/browser/timeline.test.js tests/browser/test_timeline.py
EXTRA_DIST += tests/report/test_page_data.py tests/support/scenes.py
EXTRA_DIST += tests/report/test_source.py tests/report/test_text.py
EXTRA_DIST += tests/browser/test_top_page.py tests/browser/top.test.js
EXTRA_DIST += tests/browser/bench.js
EXTRA_DIST += tests/browser/tables.test.js tests/browser/test_tables.py

check_PROGRAMS += tests/browser/tried_page
tests_browser_tried_page_LDADD = $(ANALYZER_LIBS)
tests_browser_tried_page_DEPENDENCIES = libanalyzer.a

.PHONY: bench-page
bench-page: gapscope tests/bench/generate
	CHROMIUM=$${CHROMIUM:-$$(command -v chromium)} \
		node $(srcdir)/tests/browser/bench.js ./gapscope tests/bench/generate
