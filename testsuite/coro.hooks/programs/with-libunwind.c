/* The same probe(), with libunwind's entry points too. */
#define WITH_LIBUNWIND
#include "entry-points.c" /* NOLINT(bugprone-suspicious-include) */
