/* The machine that kws itself runs on: nothing is counted. */
#include "board.h"

void board_init(void) {}

uint32_t board_measure(void (*call)(void))
{
    call();
    return 0;
}

uint32_t board_stack_bytes(void)
{
    return 0;
}
