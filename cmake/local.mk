cmakepackagedir = $(libdir)/cmake/sframe-coro
cmakepackage_DATA = cmake/sframe-coro-config.cmake cmake/sframe-coro-config-version.cmake
EXTRA_DIST += $(cmakepackage_DATA:=.in)
CLEANFILES += $(cmakepackage_DATA)

# Paths are relative to the package's own directory, so that the installed tree can be moved.
FROM_CMAKE_PACKAGE = realpath -m -s --relative-to='$(cmakepackagedir)'

$(cmakepackage_DATA): cmake/%: cmake/%.in hooks/wrap.c Makefile
	$(AM_V_GEN)$(MKDIR_P) cmake && sed \
	    -e 's|@VERSION[@]|$(VERSION)|' \
	    -e "s|@BINDIR[@]|$$($(FROM_CMAKE_PACKAGE) '$(bindir)')|" \
	    -e "s|@INCLUDEDIR[@]|$$($(FROM_CMAKE_PACKAGE) '$(includedir)')|" \
	    -e "s|@WRAP_OPTION[@]|$(WRAP_OPTION)|" \
	    $< >$@.tmp && mv $@.tmp $@
