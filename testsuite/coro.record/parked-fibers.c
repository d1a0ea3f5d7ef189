/*
 * Three fibers are parked under one function and one under another. Two have ended. After a line of
 * input it exits, or becomes the command that its arguments give.
 */
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 * 1024,
    FIBERS = 6,
};

static ucontext_t scheduler, fibers[FIBERS];

__attribute__((noinline)) static void leaf(int number)
{
    swapcontext(&fibers[number], &scheduler);
}

__attribute__((noipa)) static void heavy_parent(int number)
{
    leaf(number);
}

__attribute__((noipa)) static void light_parent(int number)
{
    leaf(number);
}

__attribute__((noipa)) static void ended(int number)
{
    leaf(number);
}

int main(int argc, char **argv)
{
    void (*const entries[FIBERS])(int) = {heavy_parent, heavy_parent, heavy_parent,
                                          light_parent, ended,        ended};

    for (int i = 0; i < FIBERS; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))entries[i], 1, i);
        swapcontext(&scheduler, &fibers[i]);
    }
    for (int i = 0; i < FIBERS; i++) {
        if (entries[i] == ended) {
            swapcontext(&scheduler, &fibers[i]);
            free(fibers[i].uc_stack.ss_sp);
        }
    }
    puts("ready");
    fflush(stdout);
    getchar();
    return argc > 1 ? execvp(argv[1], argv + 1) : 0;
}
