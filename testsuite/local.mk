EXTRA_DIST += testsuite

# The tests use the product as a user has it: installed. TESTS picks .exp files or their folders.
TEST_PREFIX = $(abs_builddir)/test-prefix

test-prefix: all
	$(AM_V_GEN)$(MAKE) -s install prefix='$(TEST_PREFIX)' DESTDIR= LIBTOOLFLAGS=--silent >/dev/null

check-local: test-prefix
	'$(srcdir)/testsuite/run' '$(TEST_PREFIX)' '$(abs_builddir)/test-output' \
		$(or $(TESTS),$(DEFAULT_TESTS))

# Enough to show that the tarball is whole: every installed part is used once.
AM_DISTCHECK_CONFIGURE_FLAGS = DEFAULT_TESTS='coro.compatibility coro.docs coro.tools'

clean-local:
	rm -rf test-prefix test-output
