man_MANS = doc/man/sframe-coro.3
if TOOLS
man_MANS += doc/man/sframe-coro.1
endif

# Each function's name leads to the library's page.
MAN_ALIASES = $$(grep -o 'sframe_coro_[a-z_]*(' '$(srcdir)/libsframe-coro/include/sframe-coro.h' \
	| tr -d '(')

install-man-aliases:
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	for name in $(MAN_ALIASES); do \
		ln -sf sframe-coro.3 '$(DESTDIR)$(mandir)/man3/'$$name.3 || exit; done

uninstall-man-aliases:
	for name in $(MAN_ALIASES); do rm -f '$(DESTDIR)$(mandir)/man3/'$$name.3; done

INSTALL_STEPS += install-man-aliases
