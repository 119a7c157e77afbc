/* SPDX-License-Identifier: Apache-2.0 */
/* Shares out the caller's memory. With no `base` it only counts, so that a layout is measured by
 * the same code that makes it. */
#ifndef KWS_MEMORY_H
#define KWS_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define KWS_MEMORY_ALIGNMENT 8
#define KWS_ALIGNED(bytes) (((bytes) + 7) / 8 * 8)

typedef struct {
    char *base;
    uint64_t used_bytes;
} kws_memory_t;

static inline void *kws_take(kws_memory_t *memory, uint64_t bytes)
{
    void *taken = memory->base ? memory->base + (size_t)memory->used_bytes : NULL;
    memory->used_bytes += KWS_ALIGNED(bytes);
    return taken;
}

#endif
