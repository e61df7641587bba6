libanalyzer_a_SOURCES += report/assets.c report/assets.h
libanalyzer_a_SOURCES += report/fields.c report/fields.h
libanalyzer_a_SOURCES += report/json.c report/json_read.c report/json.h
libanalyzer_a_SOURCES += report/json_out.c report/json_out.h
libanalyzer_a_SOURCES += report/screen.c report/screen.h
libanalyzer_a_SOURCES += report/text.c report/text.h
libanalyzer_a_SOURCES += report/text_details.c report/text_details.h
libanalyzer_a_SOURCES += report/wording.c report/wording_loops.c report/wording.h
libanalyzer_a_SOURCES += report/diff.c report/diff_changes.c report/diff_print.c report/diff_words.c report/diff.h
libanalyzer_a_SOURCES += report/events.c report/events.h
libanalyzer_a_SOURCES += report/html.c report/html.h
libanalyzer_a_SOURCES += report/page_data.c report/page_data.h
libanalyzer_a_SOURCES += report/page_detail.c report/page_findings.c report/page_kernels.c
libanalyzer_a_SOURCES += report/page_loops.c report/page_timeline.c
libanalyzer_a_SOURCES += report/perfetto.c report/perfetto.h
libanalyzer_a_SOURCES += report/source.c report/source.h
libanalyzer_a_SOURCES += report/tracks.c report/tracks.h

# Files built into the command; see report/assets.h.
EMBEDDED =
EMBEDDED += report/advice/jitter.yaml
EMBEDDED += report/advice/verdict.yaml
EMBEDDED += report/advice/notes.yaml
EMBEDDED += report/advice/syncs.yaml
EMBEDDED += report/advice/setup.yaml
EMBEDDED += report/advice/launches.yaml
EMBEDDED += report/advice/overlap.yaml
EMBEDDED += report/advice/straggler.yaml

EXTRA_DIST += report/embed.sh $(EMBEDDED)
nodist_libanalyzer_a_SOURCES = report/embedded.c
CLEANFILES += report/embedded.c
report/embedded.c: report/embed.sh $(EMBEDDED) Makefile
	$(AM_V_GEN)$(MKDIR_P) report && \
		$(SHELL) $(srcdir)/report/embed.sh $(srcdir) $(EMBEDDED) >$@.tmp && mv $@.tmp $@
libanalyzer_a_SOURCES += report/advice.c report/advice.h

# The page. A script comes after those that it imports.
EMBEDDED += report/page/page.html
EMBEDDED += report/page/theme.css
EMBEDDED += report/page/layout.css
EMBEDDED += report/page/cards.css
EMBEDDED += report/page/plots.css
EMBEDDED += report/page/format.js
EMBEDDED += report/page/dom.js
EMBEDDED += report/page/kinds.js
EMBEDDED += report/page/rows.js
EMBEDDED += report/page/painter.js
EMBEDDED += report/page/strip.js
EMBEDDED += report/page/timeline.js
EMBEDDED += report/page/table.js
EMBEDDED += report/page/chart.js
EMBEDDED += report/page/account.js
EMBEDDED += report/page/findings.js
EMBEDDED += report/page/loop_charts.js
EMBEDDED += report/page/loops.js
EMBEDDED += report/page/kernels.js
EMBEDDED += report/page/ranks.js
EMBEDDED += report/page/report.js
EMBEDDED += report/page/diff.js
EMBEDDED += report/page/main.js
EXTRA_DIST += report/page/types.d.ts report/page/tsconfig.json
EXTRA_DIST += package.json package-lock.json eslint.config.js .prettierignore
