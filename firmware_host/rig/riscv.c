/* An RV32 core under QEMU. With -icount, its counter of retired instructions is exact. */
#include "board.h"
#include "stack.h"

void board_init(void)
{
    paint_stack();
}

uint32_t board_measure(void (*call)(void))
{
    register uint32_t before __asm__("s2"), after __asm__("s3");
    __asm__ volatile(".option push\n .option arch, +zicsr\n"
                     "mv s1, sp\n mv sp, %[top]\n"
                     "csrr %[before], minstret\n jalr %[call]\n csrr %[after], minstret\n"
                     "mv sp, s1\n .option pop"
                     : [before] "=&r"(before), [after] "=&r"(after)
                     : [call] "r"(call), [top] "r"(stack + STACK_WORDS)
                     : "ra", "s1", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1", "a2", "a3",
                       "a4", "a5", "a6", "a7", "memory");
    return after - before;
}
