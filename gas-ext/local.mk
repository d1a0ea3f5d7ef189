include_HEADERS += gas-ext/sframe-coro-annotate.h gas-ext/sframe-coro-directives.inc

# The shim has a copy of its own, since headers are often packaged apart.
privateexec_DATA += gas-ext/sframe-coro-directives.inc
privateexec_PROGRAMS += gas-ext/as-shim
gas_ext_as_shim_SOURCES = gas-ext/as-shim.c
gas_ext_as_shim_LDADD = binary/libmachine.la support/libbasics.la -liberty
