/* SPDX-License-Identifier: MIT */
/*
 * probe() prints the current stack twice, as backtrace() and as sframe_coro_backtrace() see it.
 * Each frame is a module and an address in it, ready for addr2line. scripts/demo uses it.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sframe-coro.h>
#include <stdio.h>

enum {
    MAX_FRAMES = 64
};

static void print_trace(const char *title, void *const *pcs, int count)
{
    printf("trace %s\n", title);
    for (int i = 0; i < count; i++) {
        /* An entry is a return address: the byte before it belongs to the call or the co_await. */
        const char *call = (const char *)pcs[i] - 1;
        struct link_map *module;
        Dl_info symbol;

        if (dladdr1(call, &symbol, (void **)&module, RTLD_DL_LINKMAP))
            printf("%#lx %s\n", (unsigned long)call - module->l_addr, symbol.dli_fname);
    }
}

void probe(void)
{
    void *pcs[MAX_FRAMES];

    print_trace("backtrace()", pcs, backtrace(pcs, MAX_FRAMES));
    print_trace("sframe_coro_backtrace()", pcs, sframe_coro_backtrace(pcs, MAX_FRAMES));
}
