LIBRARY_PAGES = sframe-coro sframe-coro-hooks
man_MANS = doc/man/sframe-coro.3 doc/man/sframe-coro-hooks.3
if TOOLS
man_MANS += doc/man/sframe-coro.1
endif

# Each function's name leads to the page of the header that declares it.
MAN_ALIASES = $$(cat '$(srcdir)'/*/include/$$page.h | grep -o 'sframe_coro_[a-z_]*(' | tr -d '(')

install-man-aliases:
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	for page in $(LIBRARY_PAGES); do for name in $(MAN_ALIASES); do \
		ln -sf $$page.3 '$(DESTDIR)$(mandir)/man3/'$$name.3 || exit; done; done

uninstall-man-aliases:
	for page in $(LIBRARY_PAGES); do for name in $(MAN_ALIASES); do \
		rm -f '$(DESTDIR)$(mandir)/man3/'$$name.3; done; done

INSTALL_STEPS += install-man-aliases
