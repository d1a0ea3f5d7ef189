AC_INIT([sframe-coro], [0.2.1])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
LT_INIT([pic-only])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])

AC_ARG_ENABLE([tools],
    [AS_HELP_STRING([--disable-tools], [build the reader and the hooks alone])],
    [], [enable_tools=yes])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" = yes])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([bpf],
    [AS_HELP_STRING([--disable-bpf], [leave out the BPF sampler, even if it could be built])])
AC_ARG_VAR([BPF_CLANG], [the clang that compiles the BPF sampler])
AC_ARG_VAR([BPFTOOL], [the bpftool that embeds it])

AC_ARG_VAR([DEFAULT_TESTS], [the folders or .exp files that make check runs; all if empty])

dnl REQUIRE_LIBRARY(HEADER, DEBIAN-PACKAGE), for libraries that have no pkg-config file.
AC_DEFUN([REQUIRE_LIBRARY],
    [AC_CHECK_HEADER([$1], [],
        [AC_MSG_ERROR([$1 is missing; install $2, or run scripts/install-deps])])])

AS_IF([test "$enable_tools" = yes], [
    PKG_PROG_PKG_CONFIG
    PKG_CHECK_MODULES([ELFUTILS], [libdw libelf libzstd])
    PKG_CHECK_MODULES([INIH], [inih])
    PKG_CHECK_MODULES([JSON], [json-c])
    PKG_CHECK_MODULES([PPROF], [libprotobuf-c zlib])
    REQUIRE_LIBRARY([sframe-api.h], [binutils-dev])
    REQUIRE_LIBRARY([dis-asm.h], [binutils-dev])
    AC_CHECK_DECLS([bfd_bread], [], [], [#include <bfd.h>])
    dnl Debian's libraries for all targets have names of their own.
    AC_CHECK_LIB([opcodes-multiarch], [disassembler],
        [AC_SUBST([BFD_LIBS], ['-lopcodes-multiarch -lbfd-multiarch'])],
        [AC_SUBST([BFD_LIBS], ['-lopcodes -lbfd'])], [-lbfd-multiarch])
    REQUIRE_LIBRARY([libiberty/libiberty.h], [libiberty-dev])
    REQUIRE_LIBRARY([Zydis/Zydis.h], [libzydis-dev])
    dnl libiberty.h declares basename itself, wrongly, unless told that libc has it.
    AC_DEFINE([HAVE_DECL_BASENAME], [1], [libc declares basename.])
])

has_bpf=no
AS_IF([test "$enable_tools" = yes && test "$enable_bpf" != no], [
    AC_CHECK_PROGS([BPF_CLANG], [clang clang-20 clang-19 clang-18 clang-17 clang-16 clang-15 clang-14])
    AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin:/sbin])
    AS_IF([test "$host_cpu" = x86_64 && $BPF_CLANG -print-targets 2>/dev/null | grep -q bpf &&
           test -n "$BPFTOOL"],
        [PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [has_bpf=yes], [:])])
    bpf_needs="the BPF sampler needs x86-64, clang, bpftool and libbpf-dev 1.0 or later"
    AS_IF([test "$has_bpf" = yes], [],
        [test "$enable_bpf" = yes], [AC_MSG_ERROR([$bpf_needs])],
        [AC_MSG_WARN([$bpf_needs; building without it])])
])
AM_CONDITIONAL([BPF], [test "$has_bpf" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
