libanalyzer_a_SOURCES += report/assets.c report/assets.h
libanalyzer_a_SOURCES += report/fields.c report/fields.h
libanalyzer_a_SOURCES += report/json.c report/json_read.c report/json.h
libanalyzer_a_SOURCES += report/json_out.c report/json_out.h
libanalyzer_a_SOURCES += report/screen.c report/screen.h
libanalyzer_a_SOURCES += report/text.c report/text.h
libanalyzer_a_SOURCES += report/text_details.c report/text_details.h
libanalyzer_a_SOURCES += report/wording.c report/wording_loops.c report/wording.h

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
