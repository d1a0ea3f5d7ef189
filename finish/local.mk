noinst_LTLIBRARIES += finish/libdecode.la
finish_libdecode_la_SOURCES = \
	finish/decode/aarch64.c finish/decode/aarch64.h \
	finish/decode/aarch64-data.c \
	finish/decode/aarch64-memory.c \
	finish/decode/decoder.c finish/decode/decoder.h \
	finish/decode/x86-64.c

# What follows values through code. The gdb script needs it too, to find parameters.
noinst_LTLIBRARIES += finish/libflow.la
finish_libflow_la_CFLAGS = $(FINISHER_CFLAGS)
finish_libflow_la_SOURCES = \
	finish/linked-image.c finish/linked-image.h \
	finish/describe/parameters.c finish/describe/parameters.h \
	finish/flow/history.c finish/flow/history.h \
	finish/flow/meeting.c finish/flow/meeting.h \
	finish/flow/callee.c finish/flow/callee.h \
	finish/flow/comparison.c \
	finish/flow/edges.c finish/flow/edges.h \
	finish/flow/flow.c finish/flow/flow.h \
	finish/flow/graph.c finish/flow/graph.h \
	finish/flow/holders.c finish/flow/holders.h \
	finish/flow/jump-table.c finish/flow/jump-table.h \
	finish/flow/junctions.c finish/flow/junctions.h \
	finish/flow/state.c finish/flow/state.h \
	finish/flow/path.c finish/flow/path.h \
	finish/flow/value.c finish/flow/value.h

noinst_LTLIBRARIES += finish/libfinish.la
finish_libfinish_la_CFLAGS = $(FINISHER_CFLAGS)
finish_libfinish_la_SOURCES = \
	finish/analyse.c finish/analyse.h \
	finish/code-stretches.c finish/code-stretches.h \
	finish/coroutine-frame.c finish/coroutine-frame.h \
	finish/evidence.h \
	finish/finish.c finish/finish.h \
	finish/input-guard.c finish/input-guard.h \
	finish/model.c finish/model.h \
	finish/records.c finish/records.h \
	finish/request.c finish/request.h \
	finish/supported.c finish/supported.h \
	finish/describe/anchors.c \
	finish/describe/coroutines.c \
	finish/describe/describe.c finish/describe/describe.h \
	finish/describe/descriptions.c finish/describe/descriptions.h \
	finish/describe/formula.c finish/describe/formula.h \
	finish/describe/globals.c finish/describe/globals.h \
	finish/describe/guard.c finish/describe/guard.h \
	finish/describe/objects.c \
	finish/describe/origin.c finish/describe/origin.h \
	finish/describe/unresolved.c \
	finish/describe/pattern.c finish/describe/pattern.h \
	finish/describe/lvalue.c finish/describe/lvalue.h \
	finish/describe/resolver.c finish/describe/resolver.h \
	finish/describe/stages.h \
	finish/describe/stanza.c finish/describe/stanza.h \
	finish/describe/target.c finish/describe/target.h \
	finish/emit/coro-table.c finish/emit/coro-table.h \
	finish/emit/elf-editor.c finish/emit/elf-editor.h \
	finish/emit/file-layout.c \
	finish/emit/note.h \
	finish/emit/table-segment.c finish/emit/table-segment.h \
	finish/emit/program-headers.c finish/emit/program-headers.h \
	finish/emit/sframe-draft.c finish/emit/sframe-draft.h \
	finish/emit/sframe-library.c \
	finish/emit/sframe-table.c finish/emit/sframe-table.h \
	finish/emit/sframe-version.c finish/emit/sframe-version.h \
	finish/emit/intervals.c finish/emit/intervals.h \
	finish/emit/strip.c finish/emit/strip.h \
	finish/infer/directives.c finish/infer/directives.h \
	finish/infer/discover.c finish/infer/discover.h \
	finish/infer/inlined-calls.c finish/infer/inlined-calls.h \
	finish/infer/marked-scope.c finish/infer/marked-scope.h \
	finish/infer/body/await-line.c finish/infer/body/await-line.h \
	finish/infer/body/body.c finish/infer/body/body.h \
	finish/infer/body/dead-ends.c finish/infer/body/dead-ends.h \
	finish/infer/body/dispatch.c finish/infer/body/dispatch.h \
	finish/infer/body/phases.c finish/infer/body/phases.h \
	finish/infer/body/placed-code.c finish/infer/body/placed-code.h \
	finish/infer/body/points.c finish/infer/body/points.h \
	finish/infer/body/reentries.c finish/infer/body/reentries.h \
	finish/infer/body/resumers.c finish/infer/body/resumers.h \
	finish/infer/body/spans.c finish/infer/body/spans.h \
	finish/infer/body/staleness.c finish/infer/body/staleness.h \
	finish/infer/link/callbacks.c finish/infer/link/callbacks.h \
	finish/infer/link/candidates.c finish/infer/link/candidates.h \
	finish/infer/link/fit.c finish/infer/link/fit.h \
	finish/infer/link/gather.c finish/infer/link/gather.h \
	finish/infer/link/guards.c finish/infer/link/guards.h \
	finish/infer/link/links.c finish/infer/link/links.h \
	finish/infer/link/match.c finish/infer/link/match.h \
	finish/infer/link/promise.c finish/infer/link/promise.h \
	finish/infer/link/references.c finish/infer/link/references.h \
	finish/infer/link/route.c finish/infer/link/route.h \
	finish/infer/link/waits.c finish/infer/link/waits.h \
	finish/infer/link/wakes.c finish/infer/link/wakes.h

# libsframe's ABI changes with each release of binutils, so it is linked statically.
FINISHER_LIBS = \
	finish/libfinish.la \
	finish/libflow.la \
	finish/libdecode.la \
	libsframe-coro/formats/libformats.la \
	binary/libbinary.la \
	$(ELFUTILS_LIBS) $(INIH_LIBS) -lZydis -l:libsframe.a -liberty -lz
