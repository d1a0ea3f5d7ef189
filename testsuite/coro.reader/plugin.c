/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Built twice, to the same size and layout but with another frame: FRAME_SIZE. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 256
#endif

int call_back(void (*function)(void))
{
    volatile char frame[FRAME_SIZE];

    frame[0] = 0;
    function();
    return frame[0];
}
