libanalyzer_a_SOURCES += report/advice/advice.c report/advice/advice.h
libanalyzer_a_SOURCES += report/assets.c report/assets.h
libanalyzer_a_SOURCES += report/diff/alike.c report/diff/alike.h
libanalyzer_a_SOURCES += report/diff/changes.c
libanalyzer_a_SOURCES += report/diff/diff.c report/diff/diff.h
libanalyzer_a_SOURCES += report/diff/elsewhere.c
libanalyzer_a_SOURCES += report/diff/print.c
libanalyzer_a_SOURCES += report/diff/proof.c
libanalyzer_a_SOURCES += report/diff/words.c
libanalyzer_a_SOURCES += report/events.c report/events.h
libanalyzer_a_SOURCES += report/json/fields.c report/json/fields.h
libanalyzer_a_SOURCES += report/json/json.c report/json/json.h
libanalyzer_a_SOURCES += report/json/out.c report/json/out.h
libanalyzer_a_SOURCES += report/json/read.c
libanalyzer_a_SOURCES += report/page/captions.c report/page/captions.h
libanalyzer_a_SOURCES += report/page/data.c report/page/data.h
libanalyzer_a_SOURCES += report/page/detail.c
libanalyzer_a_SOURCES += report/page/excerpt.c report/page/excerpt.h
libanalyzer_a_SOURCES += report/page/findings.c
libanalyzer_a_SOURCES += report/page/html.c report/page/html.h
libanalyzer_a_SOURCES += report/page/kernels.c
libanalyzer_a_SOURCES += report/page/loops.c
libanalyzer_a_SOURCES += report/page/phases.c
libanalyzer_a_SOURCES += report/page/timeline.c
libanalyzer_a_SOURCES += report/perfetto/perfetto.c report/perfetto/perfetto.h
libanalyzer_a_SOURCES += report/text/details.c report/text/details.h
libanalyzer_a_SOURCES += report/text/explain.c report/text/explain.h
libanalyzer_a_SOURCES += report/text/ranges.c report/text/ranges.h
libanalyzer_a_SOURCES += report/text/requests.c report/text/requests.h
libanalyzer_a_SOURCES += report/text/screen.c report/text/screen.h
libanalyzer_a_SOURCES += report/text/text.c report/text/text.h
libanalyzer_a_SOURCES += report/tracks.c report/tracks.h
libanalyzer_a_SOURCES += report/wording.c report/wording.h
libanalyzer_a_SOURCES += report/wording_loops.c
libanalyzer_a_SOURCES += report/wording_phases.c
libanalyzer_a_SOURCES += report/wording_requests.c
libanalyzer_a_SOURCES += report/wording_trials.c

# Files built into the command; see report/assets.h.
EMBEDDED =
EMBEDDED += report/advice/activities.yaml
EMBEDDED += report/advice/calls.yaml
EMBEDDED += report/advice/copies.yaml
EMBEDDED += report/advice/grounds.yaml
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

# The page. A script comes after those that it imports.
EMBEDDED += report/page/page.html
EMBEDDED += report/page/theme.css
EMBEDDED += report/page/layout.css
EMBEDDED += report/page/cards.css
EMBEDDED += report/page/plots.css
EMBEDDED += report/page/tables.css
EMBEDDED += report/page/format.js
EMBEDDED += report/page/dom.js
EMBEDDED += report/page/kinds.js
EMBEDDED += report/page/rows.js
EMBEDDED += report/page/events.js
EMBEDDED += report/page/describe.js
EMBEDDED += report/page/links.js
EMBEDDED += report/page/painter.js
EMBEDDED += report/page/strip.js
EMBEDDED += report/page/search.js
EMBEDDED += report/page/gestures.js
EMBEDDED += report/page/timeline.js
EMBEDDED += report/page/table.js
EMBEDDED += report/page/chart.js
EMBEDDED += report/page/account.js
EMBEDDED += report/page/applicable.js
EMBEDDED += report/page/findings.js
EMBEDDED += report/page/loop_charts.js
EMBEDDED += report/page/loops.js
EMBEDDED += report/page/kernels.js
EMBEDDED += report/page/phases.js
EMBEDDED += report/page/ranks.js
include report/page/top.mk
EMBEDDED += report/page/report.js
EMBEDDED += report/page/diff.js
EMBEDDED += report/page/header.js
EMBEDDED += report/page/main.js
EXTRA_DIST += report/page/tables.d.ts report/page/types.d.ts report/page/tsconfig.json
EXTRA_DIST += package.json package-lock.json eslint.config.js .prettierignore
