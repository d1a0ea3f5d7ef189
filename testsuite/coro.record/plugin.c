/* A library whose one busy function is named by -DNAME. */
#include "burn.h"

#ifndef NAME
#define NAME work
#endif

__attribute__((noipa)) static void NAME(void)
{
    burn(0.2);
}

void enter(void)
{
    NAME();
}
