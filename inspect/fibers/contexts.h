/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The types of saved context, and what they need to know of each machine's code. */
#ifndef INSPECT_FIBERS_CONTEXTS_H
#define INSPECT_FIBERS_CONTEXTS_H

#include "inspect/heap/scan.h"

enum {
    REGISTER_LIMIT = 32,
    REMEMBERED_TAIL_CALLERS = 61,
    CONTEXT_TYPE_COUNT = 3,
};

/* Where Boost.Context's switch puts things, in bytes from the fcontext_t that it hands on. */
struct fcontext_layout {
    uint64_t switch_function;
    int control_words;
    int pc;
    int registers[REGISTER_LIMIT]; /* by DWARF's numbers; or -1 */
};

/* What reading contexts needs to know of one program. */
struct context_reader {
    struct program *program;
    const struct fiber_machine *machine;
    struct address_range code; /* holds every module */
    uint64_t pointer_guard;
    VECTOR(struct fcontext_layout) fcontext_layouts;
    uint64_t tail_callers[REMEMBERED_TAIL_CALLERS];
};

typedef VECTOR(uint64_t) address_list;

struct context_type {
    const char *name;
    /*
     * It is saved on the fiber's own stack. So one that is in use is always pointed at, and a fiber
     * saves one as it ends too.
     */
    bool is_on_stack;
    void (*prepare)(struct context_reader *reader);
    /* Adds the addresses of what may be contexts, judged by a word or two each. */
    void (*spot)(const struct context_reader *reader, struct words words, address_list *found);
    bool (*read)(const struct context_reader *reader, uint64_t address,
                 struct sframe_coro_registers *registers);
};

/* glibc's jmp_buf, in words. */
struct jmp_buf_layout {
    int pc;
    int guard_rotation;
    bool may_have_guard_in_thread;
    struct jmp_buf_word {
        uint8_t dwarf_register; /* 0 ends the list */
        uint8_t word;
        bool is_scrambled;
    } registers[REGISTER_LIMIT / 2];
};

/* Code is recognized by its bytes, which works without symbols. */
struct fiber_machine {
    uint16_t number; /* e_machine */
    /* Those whose looks prove the least come first. */
    const struct context_type *types[CONTEXT_TYPE_COUNT];
    struct jmp_buf_layout jmp_buf;

    /* Whether `pc` is the return address that makecontext or make_fcontext gives a new stack. */
    bool (*is_fiber_start)(const struct program *program, uint64_t pc);
    /* Where a function really begins, after any mark for indirect branches to land on. */
    uint64_t (*skip_landing)(const struct program *program, uint64_t entry);
    /* Whether the function is the switch that runs another one on the stack that it goes to. */
    bool (*is_ontop_switch)(const struct program *program, uint64_t entry);
    /* Whether the code at a return address plainly makes no use of what the call returned. */
    bool (*ignores_result)(const struct program *program, uint64_t pc);
};

extern const struct fiber_machine x86_64_fibers, aarch64_fibers;
extern const struct context_type jmp_buf_type;

/* Code comes from the file, so that a debugger's breakpoints do not show. NULL if there is none. */
const uint8_t *code_at(const struct program *program, uint64_t address, size_t *available);
bool has_code_bytes(const struct program *program, uint64_t address, const void *bytes,
                    size_t size);

/* Calls `found` with each address at which some module's code has these bytes. */
void find_code_bytes(struct context_reader *reader, const void *bytes, size_t size,
                     void (*found)(struct context_reader *reader, uint64_t address));

/* The function that the call before a return address goes to, past any PLT stub; or 0. */
uint64_t call_target(struct program *program, uint64_t return_address);

/* Whether the code proves that some frame of a traced context is left over from an earlier time. */
bool is_overwritten(struct context_reader *reader, const struct fiber *fiber);

#endif
