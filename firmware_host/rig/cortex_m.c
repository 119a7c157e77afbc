/* A Cortex-M under QEMU. With -icount, SysTick follows the count of instructions, not a clock. */
#include <stdlib.h>

#include "board.h"
#include "stack.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define CONFIGURATION REGISTER(0xE000ED14)

#define SYSTICK_MASK 0xFFFFFFu /* it wraps after half a billion instructions: no call is so long */
#define CALIBRATION_LOOPS 1000000u

extern void _start(void); /* newlib's, which sets up semihosting and calls main */
extern char __stack[];

static uint32_t calibration_ticks;

static void on_reset(void)
{
#if __ARM_ARCH == 6
    CONFIGURATION |= 1u << 3; /* the emulated core is an M3: fault on unaligned access, as an M0 */
#else
    COPROCESSOR_ACCESS |= 0xFu << 20; /* the FPU */
#endif
    __asm__ volatile("dsb\n isb");
    _start();
}

static void on_fault(void)
{
    _Exit(EXIT_FAILURE);
}

static const struct {
    void *stack;
    void (*handlers[6])(void);
} vectors __attribute__((section(".vectors"), used)) = {
    __stack, {on_reset, on_fault, on_fault, on_fault, on_fault, on_fault},
};

__attribute__((naked)) static void call_on(__attribute__((unused)) void (*call)(void),
                                           __attribute__((unused)) uint32_t *stack_top)
{
    __asm__("push {r4, lr}\n mov r4, sp\n mov sp, r1\n blx r0\n mov sp, r4\n pop {r4, pc}");
}

static uint32_t ticks_of(void (*call)(void))
{
    const uint32_t before = SYSTICK_VALUE;
    call_on(call, stack + STACK_WORDS);
    return (before - SYSTICK_VALUE) & SYSTICK_MASK;
}

static void two_instructions_per_loop(void)
{
    uint32_t loops = CALIBRATION_LOOPS;
    __asm__ volatile(".syntax unified\n 1: subs %0, #1\n bne 1b" : "+l"(loops) : : "cc");
}

void board_init(void)
{
    paint_stack();
    SYSTICK_RELOAD = SYSTICK_MASK;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = 5; /* on, from the core's clock, with no interrupt */
    calibration_ticks = ticks_of(two_instructions_per_loop);
}

uint32_t board_measure(void (*call)(void))
{
    return (uint32_t)((uint64_t)ticks_of(call) * 2 * CALIBRATION_LOOPS / calibration_ticks);
}
