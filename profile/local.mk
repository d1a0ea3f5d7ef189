# `sframe-coro record`: the recorder, the profile writers, and the sampler that it preloads.
noinst_LTLIBRARIES += profile/libprofile.la
profile_libprofile_la_SOURCES = \
	profile/bpf/sampler.h \
	profile/bpf/target.h \
	profile/kernel-symbols.c profile/kernel-symbols.h \
	profile/profile.c profile/profile.h \
	profile/ptrace/remote-walk.c profile/ptrace/remote-walk.h \
	profile/ptrace/sampler.c profile/ptrace/sampler.h \
	profile/ptrace/system-call.c profile/ptrace/system-call.h \
	profile/recording.c profile/recording.h \
	profile/session/descendants.c profile/session/descendants.h \
	profile/session/kernel-loop.c profile/session/kernel-loop.h \
	profile/session/launch.c profile/session/launch.h \
	profile/session/main-loop.c profile/session/main-loop.h \
	profile/session/pacing.c profile/session/pacing.h \
	profile/session/session.c profile/session/session.h \
	profile/session/status-line.c profile/session/status-line.h \
	profile/session/wait-loop.c profile/session/wait-loop.h \
	profile/session/witness.c profile/session/witness.h \
	profile/share.h \
	profile/signal/collector.c profile/signal/collector.h \
	profile/wait/audit.c profile/wait/audit.h \
	profile/wait/awaited.c profile/wait/awaited.h \
	profile/wait/blocked-threads.c profile/wait/blocked-threads.h \
	profile/wait/pages.c profile/wait/pages.h \
	profile/wait/parked-fibers.c profile/wait/parked-fibers.h \
	profile/wait/sampler.c profile/wait/sampler.h \
	profile/wait/tally.c profile/wait/tally.h \
	profile/wait/target.c profile/wait/target.h \
	profile/writers/call-tree.c profile/writers/call-tree.h \
	profile/writers/flame-graph.c \
	profile/writers/folded.c \
	profile/writers/output.c profile/writers/output.h \
	profile/writers/pprof.c
nodist_profile_libprofile_la_SOURCES = profile/writers/pprof.pb-c.c
profile_libprofile_la_LIBADD = profile/libsample.la $(PPROF_LIBS)

EXTRA_DIST += profile/bpf/tick.bpf.c
if BPF
profile_libprofile_la_SOURCES += \
	profile/bpf/clocks.c profile/bpf/clocks.h \
	profile/bpf/message.h \
	profile/bpf/sampler.c
profile_libprofile_la_LIBADD += bpf/libloader.la $(LIBBPF_LIBS)
BUILT_SOURCES += profile/bpf/tick.skel.h
CLEANFILES += profile/bpf/tick.skel.h profile/bpf/tick.bpf.o profile/bpf/tick.linked.o

# Linking drops the DWARF, and keeps the BTF.
profile/bpf/tick.skel.h: profile/bpf/tick.bpf.c profile/bpf/message.h profile/share.h $(WALKER_PARTS)
	@$(MKDIR_P) profile/bpf
	$(AM_V_GEN)$(BPF_COMPILE) -c '$(srcdir)/profile/bpf/tick.bpf.c' -o profile/bpf/tick.bpf.o && \
		$(BPFTOOL) gen object profile/bpf/tick.linked.o profile/bpf/tick.bpf.o && \
		{ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton profile/bpf/tick.linked.o name tick_bpf && \
		echo '/* NOLINTEND */'; } >$@.new && mv $@.new $@
else
profile_libprofile_la_SOURCES += profile/bpf/absent.c
endif

PROFILE_GENERATED = \
	profile/writers/flame-graph.js.inc \
	profile/writers/pprof.pb-c.c \
	profile/writers/pprof.pb-c.h
BUILT_SOURCES += $(PROFILE_GENERATED)
CLEANFILES += $(PROFILE_GENERATED)
EXTRA_DIST += profile/writers/flame-graph.js profile/writers/pprof.proto profile/signal/preload/exports.map

# The script, as a C string.
profile/writers/flame-graph.js.inc: profile/writers/flame-graph.js
	@$(MKDIR_P) profile/writers
	$(AM_V_GEN)sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' '$(srcdir)/profile/writers/flame-graph.js' >$@

profile/writers/pprof.pb-c.h: profile/writers/pprof.pb-c.c
profile/writers/pprof.pb-c.c: profile/writers/pprof.proto
	$(AM_V_GEN)protoc-c -I'$(srcdir)' --c_out=. '$(srcdir)/profile/writers/pprof.proto'

noinst_LTLIBRARIES += profile/libsample.la
profile_libsample_la_SOURCES = profile/sample.c profile/sample.h

pkglib_LTLIBRARIES += profile/signal/preload/sampler.la
profile_signal_preload_sampler_la_SOURCES = \
	$(HOOKS_SIGNAL_SOURCES) hooks/signals/stand-ins.c \
	profile/signal/channel.h \
	profile/signal/preload/modules.c profile/signal/preload/modules.h \
	profile/signal/preload/sampler.c \
	profile/signal/preload/ticks.c profile/signal/preload/ticks.h
profile_signal_preload_sampler_la_LIBADD = profile/libsample.la libsframe-coro/libreader.la
# Bound at once, since binding a symbol in a signal handler takes kilobytes of its stack.
profile_signal_preload_sampler_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now \
	-Wl,--version-script='$(srcdir)/profile/signal/preload/exports.map'
