/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Folded stacks, as flamegraph.pl and speedscope read them: "program;outer;inner PERIODS". */
#include <inttypes.h>
#include <libiberty/libiberty.h>

#include "profile/writers/call-tree.h"
#include "profile/writers/output.h"

/* The format has no escapes. A colon is what perf's own folding puts for the separator. */
static void write_name(FILE *file, const char *name)
{
    for (; *name; name++)
        putc(*name == ';' ? ':' : *name, file);
}

bool write_folded(FILE *file, struct profile *profile)
{
    call_tree tree = call_tree_new(profile, AWAITERS_MERGED);
    const char **path = XNEWVEC(const char *, tree.count); /* by depth */

    VECTOR_FOR_EACH (node, &tree) {
        path[node->depth] = node->name;
        if (node->self == 0)
            continue;
        for (unsigned depth = 1; depth <= node->depth; depth++) {
            write_name(file, path[depth]);
            putc(depth < node->depth ? ';' : ' ', file);
        }
        fprintf(file, "%" PRIu64 "\n", node->self);
    }
    free(path);
    VECTOR_FREE(&tree);
    return true;
}
