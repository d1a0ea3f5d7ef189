pkglib_LTLIBRARIES += ld-plugin/ld-plugin.la
ld_plugin_ld_plugin_la_SOURCES = ld-plugin/plugin.c
ld_plugin_ld_plugin_la_LDFLAGS = -module -avoid-version -shared -export-symbols-regex '^onload$$'
ld_plugin_ld_plugin_la_LIBADD = ld-plugin/libsteps.la support/libbasics.la -liberty

noinst_LTLIBRARIES += ld-plugin/libsteps.la
ld_plugin_libsteps_la_SOURCES = \
	ld-plugin/interruption.c ld-plugin/interruption.h \
	ld-plugin/link-steps.c ld-plugin/link-steps.h
ld_plugin_libsteps_la_LIBADD = binary/libmachine.la

noinst_LTLIBRARIES += ld-plugin/libshim-directory.la
ld_plugin_libshim_directory_la_SOURCES = ld-plugin/shim-directory.c ld-plugin/shim-directory.h

privateexec_PROGRAMS += ld-plugin/ld-shim ld-plugin/link-launcher ld-plugin/finish-link
ld_plugin_ld_shim_SOURCES = ld-plugin/ld-shim.c ld-plugin/link-line.c ld-plugin/link-line.h
ld_plugin_ld_shim_LDADD = ld-plugin/libsteps.la support/libbasics.la -liberty
ld_plugin_link_launcher_SOURCES = ld-plugin/link-launcher.c
ld_plugin_link_launcher_LDADD = $(ld_plugin_ld_shim_LDADD)
ld_plugin_finish_link_SOURCES = ld-plugin/finish-link.c support/strict-malloc.c
ld_plugin_finish_link_LDADD = $(FINISHER_LIBS)

noinst_PROGRAMS += ld-plugin/make-note-object
ld_plugin_make_note_object_SOURCES = ld-plugin/make-note-object.c
ld_plugin_make_note_object_LDADD = binary/libmachine.la

NOTE_OBJECTS = ld-plugin/note-x86_64.o ld-plugin/note-aarch64.o
privateexec_DATA += $(NOTE_OBJECTS)
CLEANFILES += $(NOTE_OBJECTS)
$(NOTE_OBJECTS): ld-plugin/make-note-object$(EXEEXT)
	$(AM_V_GEN)ld-plugin/make-note-object $(@F) >$@.tmp && mv $@.tmp $@

# The directory that the flag names; support/shim.h has the same names. clang turns
# -fuse-ld=lld-19 into ld.lld-19, so each release needs a link, those to come as well.
SHIM_DIRECTORY = $(DESTDIR)$(pkglibdir)/shims-$(VERSION)
LINKER_NAMES = ld ld.bfd ld.gold ld.lld ld.mold $$(seq -f 'ld.lld-%g' 11 40)

install-shims:
	$(MKDIR_P) '$(SHIM_DIRECTORY)'
	$(INSTALL_DATA) /dev/null '$(SHIM_DIRECTORY)/sframe-coro.options'
	ln -sf ../as-shim '$(SHIM_DIRECTORY)/as'
	for name in $(LINKER_NAMES); do ln -sf ../ld-shim '$(SHIM_DIRECTORY)'/$$name || exit; done

uninstall-shims:
	rm -rf '$(SHIM_DIRECTORY)'

INSTALL_STEPS += install-shims
