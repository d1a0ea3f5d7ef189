/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From DWARF entries to qualified names, and back. Only what is asked about gets read. */
#ifndef BINARY_SCOPES_H
#define BINARY_SCOPES_H

#include "binary/dies.h"

/* Stands in a qualified name for a class that has none, such as a lambda's. */
#define UNNAMED_SCOPE "(unnamed)"

/* `dwarf` may be NULL. */
struct scopes *scopes_new(Dwarf *dwarf);
void scopes_free(struct scopes *scopes);

/* Such as `ns::Task<int>::promise_type`. It lives as long as `scopes`. */
const char *scopes_name(struct scopes *scopes, Dwarf_Die *die);

/* The first call of either indexes every unit. A type is a definition or a typedef. */
bool scopes_find_type(struct scopes *scopes, const char *name, Dwarf_Die *type);
bool scopes_find_variable(struct scopes *scopes, const char *name, Dwarf_Die *variable);

/* Whether `typed` is the qualified name less its anonymous namespaces, as source code has it. */
bool scopes_spells(const char *typed, const char *name);

#endif
