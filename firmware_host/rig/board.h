/* What the rig asks of the machine that it runs on. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_init(void);

/* Makes the call, and returns the instructions that it took: zero where they cannot be counted. */
uint32_t board_measure(void (*call)(void));

/* The most stack that any measured call has used. */
uint32_t board_stack_bytes(void);

#endif
