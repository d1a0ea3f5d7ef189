/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds installed files from where the running code is, so that an installed tree can be moved. */
#ifndef SUPPORT_INSTALL_H
#define SUPPORT_INSTALL_H

enum install_directory {
    INSTALL_PKGLIB,  /* lib/sframe-coro: private programs and libraries */
    INSTALL_PKGDATA, /* share/sframe-coro */
};

/*
 * The absolute path of `name` in that directory, to be freed. The file need not exist. The caller
 * is a program in bin/, or a program or shared object in lib/sframe-coro/.
 */
char *install_path(enum install_directory directory, const char *name);

#endif
