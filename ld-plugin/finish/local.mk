noinst_LTLIBRARIES += ld-plugin/finish/libfinish.la
ld_plugin_finish_libfinish_la_SOURCES = \
	ld-plugin/finish/finish.c ld-plugin/finish/finish.h \
	ld-plugin/finish/link-words.c ld-plugin/finish/link-words.h \
	ld-plugin/finish/model.c ld-plugin/finish/model.h \
	ld-plugin/finish/request.c ld-plugin/finish/request.h \
	ld-plugin/finish/decode/aarch64.c ld-plugin/finish/decode/aarch64.h \
	ld-plugin/finish/decode/aarch64-data.c \
	ld-plugin/finish/decode/aarch64-memory.c \
	ld-plugin/finish/decode/decoder.c ld-plugin/finish/decode/decoder.h \
	ld-plugin/finish/decode/x86-64.c \
	ld-plugin/finish/describe/anchors.c \
	ld-plugin/finish/describe/coroutines.c \
	ld-plugin/finish/describe/describe.c ld-plugin/finish/describe/describe.h \
	ld-plugin/finish/describe/descriptions.c ld-plugin/finish/describe/descriptions.h \
	ld-plugin/finish/describe/formula.c ld-plugin/finish/describe/formula.h \
	ld-plugin/finish/describe/guard.c ld-plugin/finish/describe/guard.h \
	ld-plugin/finish/describe/objects.c \
	ld-plugin/finish/describe/origin.c ld-plugin/finish/describe/origin.h \
	ld-plugin/finish/describe/pattern.c ld-plugin/finish/describe/pattern.h \
	ld-plugin/finish/describe/place.c ld-plugin/finish/describe/place.h \
	ld-plugin/finish/describe/resolver.c ld-plugin/finish/describe/resolver.h \
	ld-plugin/finish/describe/stages.h \
	ld-plugin/finish/describe/stanza.c ld-plugin/finish/describe/stanza.h \
	ld-plugin/finish/describe/target.c ld-plugin/finish/describe/target.h \
	ld-plugin/finish/emit/coro-table.c ld-plugin/finish/emit/coro-table.h \
	ld-plugin/finish/emit/draft.c ld-plugin/finish/emit/draft.h \
	ld-plugin/finish/emit/lay-out.c \
	ld-plugin/finish/emit/note.h \
	ld-plugin/finish/emit/place.c ld-plugin/finish/emit/place.h \
	ld-plugin/finish/emit/room.c ld-plugin/finish/emit/room.h \
	ld-plugin/finish/emit/sframe-table.c ld-plugin/finish/emit/sframe-table.h \
	ld-plugin/finish/emit/stretches.c ld-plugin/finish/emit/stretches.h \
	ld-plugin/finish/emit/strip.c ld-plugin/finish/emit/strip.h \
	ld-plugin/finish/image/dies.c ld-plugin/finish/image/dies.h \
	ld-plugin/finish/image/frame-layout.c ld-plugin/finish/image/frame-layout.h \
	ld-plugin/finish/image/globals.c ld-plugin/finish/image/globals.h \
	ld-plugin/finish/image/image.c ld-plugin/finish/image/image.h \
	ld-plugin/finish/image/inlined.c ld-plugin/finish/image/inlined.h \
	ld-plugin/finish/image/lines.c ld-plugin/finish/image/lines.h \
	ld-plugin/finish/image/listings.c ld-plugin/finish/image/listings.h \
	ld-plugin/finish/image/records.c ld-plugin/finish/image/records.h \
	ld-plugin/finish/image/scopes.c ld-plugin/finish/image/scopes.h \
	ld-plugin/finish/image/types.c ld-plugin/finish/image/types.h \
	ld-plugin/finish/image/variables.c ld-plugin/finish/image/variables.h \
	ld-plugin/finish/infer/candidates.c ld-plugin/finish/infer/candidates.h \
	ld-plugin/finish/infer/directives.c ld-plugin/finish/infer/directives.h \
	ld-plugin/finish/infer/discover.c ld-plugin/finish/infer/discover.h \
	ld-plugin/finish/infer/links.c ld-plugin/finish/infer/links.h \
	ld-plugin/finish/infer/marked-scope.c ld-plugin/finish/infer/marked-scope.h \
	ld-plugin/finish/infer/body/await-line.c ld-plugin/finish/infer/body/await-line.h \
	ld-plugin/finish/infer/body/body.c ld-plugin/finish/infer/body/body.h \
	ld-plugin/finish/infer/body/dispatch.c ld-plugin/finish/infer/body/dispatch.h \
	ld-plugin/finish/infer/body/final-transfer.c ld-plugin/finish/infer/body/final-transfer.h \
	ld-plugin/finish/infer/body/handle-stores.c ld-plugin/finish/infer/body/handle-stores.h \
	ld-plugin/finish/infer/body/phases.c ld-plugin/finish/infer/body/phases.h \
	ld-plugin/finish/infer/body/placed-code.c ld-plugin/finish/infer/body/placed-code.h \
	ld-plugin/finish/infer/body/points.c ld-plugin/finish/infer/body/points.h \
	ld-plugin/finish/infer/body/spans.c ld-plugin/finish/infer/body/spans.h \
	ld-plugin/finish/infer/body/suspend-paths.c ld-plugin/finish/infer/body/suspend-paths.h \
	ld-plugin/finish/infer/flow/callee.c ld-plugin/finish/infer/flow/callee.h \
	ld-plugin/finish/infer/flow/comparison.c \
	ld-plugin/finish/infer/flow/flow.c ld-plugin/finish/infer/flow/flow.h \
	ld-plugin/finish/infer/flow/graph.c ld-plugin/finish/infer/flow/graph.h \
	ld-plugin/finish/infer/flow/holders.c ld-plugin/finish/infer/flow/holders.h \
	ld-plugin/finish/infer/flow/jump-table.c ld-plugin/finish/infer/flow/jump-table.h \
	ld-plugin/finish/infer/flow/machine.c ld-plugin/finish/infer/flow/machine.h \
	ld-plugin/finish/infer/flow/path.c ld-plugin/finish/infer/flow/path.h \
	ld-plugin/finish/infer/flow/value.c ld-plugin/finish/infer/flow/value.h

# libsframe's ABI changes with each release of binutils, so it is linked statically.
FINISHER_LIBS = \
	ld-plugin/finish/libfinish.la \
	libsframe-coro/formats/libformats.la \
	support/libsupport.la \
	$(ELFUTILS_LIBS) $(INIH_LIBS) -lZydis -l:libsframe.a -liberty -lz
