AC_PREREQ([2.69])
AC_INIT([gapscope], [0.1.0])
AC_CONFIG_SRCDIR([src/trace/rows.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([SQLITE], [sqlite3])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([YAJL], [yajl])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([LIBDW], [libdw libelf])
PKG_CHECK_MODULES([CMOCKA], [cmocka])

AC_SUBST([WARN_CFLAGS], ["-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes"])
AC_SUBST([SANITIZE_FLAGS], [])

AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])
AC_SUBST([CUDA_HOME], ["${NVCC%/bin/nvcc}"])
AC_SUBST([CUDA_CPPFLAGS], ["-isystem $CUDA_HOME/include"])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
