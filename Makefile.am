ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) -DGS_LIBDIR='"$(libdir)"' \
	$(SQLITE_CFLAGS) $(YAML_CFLAGS) $(YAJL_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARN_CFLAGS) $(SANITIZE_FLAGS)
AM_LDFLAGS = -pthread $(SANITIZE_FLAGS)
ARFLAGS = cr

# Everything of the command but its main(), so that tests and fuzzers link the same code.
noinst_LIBRARIES = libanalyzer.a
libanalyzer_a_SOURCES =
ANALYZER_LIBS = libanalyzer.a $(SQLITE_LIBS) $(YAML_LIBS) $(YAJL_LIBS) $(ZLIB_LIBS) \
	$(LIBDW_LIBS) -lsupc++ -lm -ldl
LDADD = $(ANALYZER_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
dist_man_MANS =
LINT_FLAGS = -DGS_LIBDIR=__FILE__
EXTRA_DIST = .clang-format .clang-tidy .flake8 mypy.ini tests/unit/.clang-tidy

include src/util/local.mk
include src/trace/local.mk
include src/config/local.mk
include src/symbols/local.mk
include src/import/local.mk
include src/model/local.mk
include src/replay/local.mk
include src/findings/local.mk
include src/rules/local.mk
include src/breakdown/local.mk
include src/analysis/local.mk
include src/job/local.mk
include src/calibrate/local.mk
include src/check/local.mk
include src/launch/local.mk
include src/cli/local.mk
include report/local.mk
include report/top/local.mk
include cupti/local.mk
include src/trial/local.mk
include samples/local.mk
include man/local.mk
include packaging/local.mk
include tests/local.mk

# For .ci/lint, which runs clang-tidy from the top of the source tree.
lint-flags: $(BUILT_SOURCES)
	@echo -std=c11 -DHAVE_CONFIG_H -isystem $(abs_builddir) -Isrc -I. -Icupti -Itests -include config.h \
		$(SQLITE_CFLAGS) $(YAML_CFLAGS) $(YAJL_CFLAGS) $(LIBDW_CFLAGS) $(CUDA_CPPFLAGS) $(LINT_FLAGS)

.PHONY: lint-flags
