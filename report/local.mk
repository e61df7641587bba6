libanalyzer_a_SOURCES += report/assets.c report/assets.h

# Files built into the command; see report/assets.h.
EMBEDDED =

EXTRA_DIST += report/embed.sh $(EMBEDDED)
nodist_libanalyzer_a_SOURCES = report/embedded.c
CLEANFILES += report/embedded.c
report/embedded.c: report/embed.sh $(EMBEDDED) Makefile
	$(AM_V_GEN)$(MKDIR_P) report && \
		$(SHELL) $(srcdir)/report/embed.sh $(srcdir) $(EMBEDDED) >$@.tmp && mv $@.tmp $@
