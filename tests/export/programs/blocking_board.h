/* What the manual's programs leave to the board. The microphone blocks until it has 20 ms. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void halt(void) { exit(EXIT_FAILURE); }

static inline size_t read_microphone(int16_t *samples)
{
    const size_t count = fread(samples, sizeof *samples, 320, stdin);
    if (!count) exit(EXIT_SUCCESS);
    return count;
}

/* A partition that holds the file update.bin, and after it whatever flash holds when erased. */
static inline const void *flash_partition(size_t *size)
{
    static uint32_t words[1 << 17];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = UINT32_MAX;
    FILE *file = fopen("update.bin", "rb");
    if (!file || !fread(words, 1, sizeof words, file) || fclose(file)) halt();
    *size = sizeof words;
    return words;
}
