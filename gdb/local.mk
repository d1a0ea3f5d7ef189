dist_pkgdata_DATA += gdb/sframe-coro-gdb.py

gdbpackagedir = $(pkgdatadir)/sframe_coro
dist_gdbpackage_DATA = \
	gdb/sframe_coro/__init__.py \
	gdb/sframe_coro/backtrace.py \
	gdb/sframe_coro/commands.py \
	gdb/sframe_coro/coroutines.py \
	gdb/sframe_coro/fibers.py \
	gdb/sframe_coro/frames.py \
	gdb/sframe_coro/functions.py \
	gdb/sframe_coro/hooks.py \
	gdb/sframe_coro/library.py \
	gdb/sframe_coro/objfiles.py \
	gdb/sframe_coro/plan.py \
	gdb/sframe_coro/recovery.py \
	gdb/sframe_coro/stepping.py \
	gdb/sframe_coro/tasks.py \
	gdb/sframe_coro/view.py

# A relative link leads the script to its library, whatever libdir is and wherever the tree moves.
install-gdb-link:
	$(MKDIR_P) '$(DESTDIR)$(gdbpackagedir)' '$(DESTDIR)$(pkglibdir)'
	ln -sfr '$(DESTDIR)$(pkglibdir)/debugger.so' '$(DESTDIR)$(gdbpackagedir)/debugger.so'

uninstall-gdb-link:
	rm -rf '$(DESTDIR)$(gdbpackagedir)/debugger.so' '$(DESTDIR)$(gdbpackagedir)/__pycache__'

INSTALL_STEPS += install-gdb-link
