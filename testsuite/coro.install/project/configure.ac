AC_INIT([example], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
PKG_CHECK_MODULES([READER], [sframe-coro])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
