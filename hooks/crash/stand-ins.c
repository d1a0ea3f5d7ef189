/* SPDX-License-Identifier: MIT */
/* The calls by which a program's crash handler ends the process with no signal to its own thread.
 */
#include <stdlib.h>
#include <unistd.h>

#include "hooks/crash/ending.h"
#include "hooks/signals/next.h"

DECLARE_STAND_IN(_exit);
DECLARE_STAND_IN(_Exit);
DECLARE_STAND_IN(kill);

void OURS(_exit)(int status)
{
    sfc_report_if_in_handler();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

void OURS(_Exit)(int status)
{
    sfc_report_if_in_handler();
    NEXT(_Exit)(status);
    __builtin_unreachable();
}

int OURS(kill)(pid_t process, int number)
{
    sfc_report_before_kill(process, number);
    return NEXT(kill)(process, number);
}
