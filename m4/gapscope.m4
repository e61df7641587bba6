# GS_ADD_FLAGS(VARIABLE, FLAG...) appends each flag that the C compiler accepts.
AC_DEFUN([GS_ADD_FLAGS], [
gs_saved_CFLAGS=$CFLAGS
for gs_flag in $2; do
  AS_VAR_PUSHDEF([gs_accepted], [gs_cv_flag_$gs_flag])
  AC_CACHE_CHECK([whether $CC accepts $gs_flag], [gs_accepted], [
    CFLAGS="$gs_saved_CFLAGS -Werror $gs_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int unused;]])],
      [AS_VAR_SET([gs_accepted], [yes])], [AS_VAR_SET([gs_accepted], [no])])])
  AS_VAR_IF([gs_accepted], [yes], [$1="$$1 $gs_flag"])
  AS_VAR_POPDEF([gs_accepted])
done
CFLAGS=$gs_saved_CFLAGS
])

# GS_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGE) finds a library, or stops and names its package.
AC_DEFUN([GS_REQUIRE], [
PKG_CHECK_MODULES([$1], [$2], [],
  [AC_MSG_ERROR([$2 is missing. Install $3 (Debian, Ubuntu), or run ./bootstrap.])])
])

# GS_SANITIZER(OPTION, NAME) adds the switch --enable-OPTION for -fsanitize=NAME.
AC_DEFUN([GS_SANITIZER], [
AC_ARG_ENABLE([$1], [AS_HELP_STRING([--enable-$1], [build with -fsanitize=$2])])
AS_IF([test "x$enable_$1" = xyes], [gs_sanitizers="${gs_sanitizers:+$gs_sanitizers,}$2"])
])
