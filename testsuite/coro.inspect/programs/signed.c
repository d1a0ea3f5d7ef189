// Its return address has bits where a kernel with 39-bit addresses puts a signature. qemu has 48.
#include <stdint.h>

#include "hang.h"

__attribute__((noinline)) static void sign_and_hang(void)
{
    volatile uint64_t *record = __builtin_frame_address(0);

    record[1] |= UINT64_C(0x5a5a) << 39;
    hang(); // @signed
}

int main(void)
{
    sign_and_hang(); // @main
    return 0;
}
