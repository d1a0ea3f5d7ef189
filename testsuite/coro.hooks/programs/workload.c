/* A probe() for profilers and sanitizers. WORK says what it does, once it has leaked a block. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BLOCK_SIZE = 7777777
};

char *volatile block;
volatile int counter;

void probe(void)
{
    const char *work = getenv("WORK") ? getenv("WORK") : "";

    block = malloc(BLOCK_SIZE);
    if (strcmp(work, "overflow") == 0)
        block[BLOCK_SIZE] = 1;
    if (strcmp(work, "wrap") == 0) {
        counter = INT_MAX;
        counter++;
    }
    if (strcmp(work, "uninitialised") == 0 && block[counter])
        abort();
    if (strcmp(work, "lose") == 0)
        block = NULL;
    while (strcmp(work, "spin") == 0 && clock() < CLOCKS_PER_SEC / 5) {
        for (counter = 0; counter < 1000000;)
            counter++;
    }
}
