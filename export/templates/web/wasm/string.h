/* SPDX-License-Identifier: Apache-2.0 */
/* All that the runtime needs of a C library. The first three are WebAssembly instructions. */
#ifndef WEB_STRING_H
#define WEB_STRING_H

#include <stddef.h>

#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset

static inline int memcmp(const void *first, const void *second, size_t count)
{
    for (const unsigned char *a = first, *b = second; count; count--, a++, b++) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}

#endif
