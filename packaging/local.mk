bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/completion/gapscope

# In their folders, so that the README's links hold where it is installed.
nobase_dist_doc_DATA = LICENSE README.md samples/README.md \
	docs/architecture.md docs/figures.md docs/formats.md docs/import.md docs/jobs.md \
	docs/json.md docs/loops.md docs/programs.md docs/recipes.md docs/recorder.md docs/report.png \
	docs/top.md docs/trials.md

EXTRA_DIST += bootstrap packaging/bundle.sh

BUNDLE = $(PACKAGE)-$(VERSION)-linux-$(shell uname -m)
CLEANFILES += $(BUNDLE).tar.gz

bundle: all
	rm -rf $(BUNDLE)
	$(MAKE) $(AM_MAKEFLAGS) -s install-strip DESTDIR='$(abs_builddir)/$(BUNDLE)' prefix= \
		exec_prefix= bindir=/bin libdir=/lib datarootdir=/share datadir=/share \
		mandir=/share/man docdir=/share/doc/$(PACKAGE)
	$(SHELL) $(srcdir)/packaging/bundle.sh $(BUNDLE) '$(CC)'
	tar --owner=0 --group=0 --numeric-owner -czf $(BUNDLE).tar.gz $(BUNDLE)
	rm -rf $(BUNDLE)
	@echo 'Made $(BUNDLE).tar.gz. Unpack it anywhere, and run its bin/gapscope.'

.PHONY: bundle
