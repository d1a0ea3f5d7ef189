/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Times 32 frames whose rules all have to be looked up in .sframe, by us and through libsframe. */
#include "paths.h"
#include "timing.h"

#include <link.h>
#include <math.h>
#include <sframe-api.h>
#include <sframe-coro.h>
#include <string.h>
#include <sys/auxv.h>

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME 0x6474e554
#endif

enum {
    FRAMES = 32,
    /* Together the paths pass each function at most once. */
    PATH_COUNT = FUNCTION_COUNT / MAX_PATH_LENGTH,
};

extern const char __ehdr_start[];

static sframe_decoder_ctx *decoder;
static uint64_t section_address;
static size_t section_size;

static void open_decoder(void)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    int error;

    for (size_t index = 0; index < getauxval(AT_PHNUM); index++) {
        if (headers[index].p_type != PT_GNU_SFRAME)
            continue;
        section_address = (uint64_t)__ehdr_start + headers[index].p_vaddr;
        section_size = headers[index].p_filesz;
        decoder = sframe_decode((const char *)section_address, section_size, &error);
    }
    require(decoder != NULL, "libsframe reads this program's .sframe");
}

/* None of the frames has a frame pointer. */
static int trace_by_libsframe(void *data)
{
    uint64_t *pcs = data;
    uint64_t pc = (uint64_t)__builtin_return_address(0);
    const char *sp = __builtin_dwarf_cfa();

    for (int count = 0; count < FRAMES; count++) {
        sframe_frame_row_entry row;
        int error = 0;

        pcs[count] = pc;
        require(sframe_find_fre(decoder, (int32_t)(pc - 1 - section_address), &row) == 0,
                "libsframe finds each row");
        sp += sframe_fre_get_cfa_offset(decoder, &row, &error);
        memcpy(&pc, sp + sframe_decoder_get_fixed_ra_offset(decoder), sizeof pc);
    }
    return 0;
}

static int trace_by_reader(void *data)
{
    require(sframe_coro_backtrace(data, FRAMES) == FRAMES, "we find each row");
    return 0;
}

/* Registering code inside a module empties the reader's caches. */
static void empty_caches(void)
{
    require(sframe_coro_register_code(__ehdr_start, 1, (const void *)section_address, section_size,
                                      section_address) == 0 &&
                sframe_coro_unregister_code(__ehdr_start) == 0,
            "the caches can be emptied");
}

static void shuffle(struct path *paths, unsigned *seed)
{
    unsigned short order[FUNCTION_COUNT] = {0};

    for (int function = 0; function < FUNCTION_COUNT; function++) {
        int other = rand_r(seed) % (function + 1);

        order[function] = order[other];
        order[other] = function;
    }
    memcpy(paths, order, sizeof order);
}

struct job {
    int (*trace)(void *pcs);
    uint64_t pcs[FRAMES];
    double ns;
};

static int time_trace(void *data)
{
    struct job *job = data;
    double start = now_ns();

    job->trace(job->pcs);
    job->ns += now_ns() - start;
    return 0;
}

static double time_paths(struct job *job)
{
    struct path paths[PATH_COUNT];
    unsigned seed = 1;
    double best = INFINITY;

    for (int round = 0; round < 20 * ROUNDS; round++) {
        shuffle(paths, &seed);
        empty_caches();
        job->ns = 0;
        for (int path = 0; path < PATH_COUNT; path++)
            descend(&paths[path], MAX_PATH_LENGTH, time_trace, job);
        best = least(best, job->ns / PATH_COUNT);
    }
    return best;
}

int main(void)
{
    struct job ours = {.trace = trace_by_reader};
    struct job theirs = {.trace = trace_by_libsframe};

    open_decoder();
    report("Nothing cached", "sframe_coro_backtrace", time_paths(&ours));
    report("Nothing cached", "libsframe", time_paths(&theirs));
    /* Ours starts one frame further in. */
    require(memcmp(ours.pcs + 1, theirs.pcs, sizeof ours.pcs - sizeof *ours.pcs) == 0,
            "the traces agree");
    return 0;
}
