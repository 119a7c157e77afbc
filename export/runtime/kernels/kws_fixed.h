/* SPDX-License-Identifier: Apache-2.0 */
/* Fixed-point steps that round as TensorFlow Lite's do. Signed >> is taken to be arithmetic. */
#ifndef KWS_FIXED_H
#define KWS_FIXED_H

#include "kws_blob.h"

/* a * b / 2^31, with halves rounded up. */
KWS_INLINE int32_t kws_multiply(int32_t a, int32_t b)
{
    return (int32_t)(((int64_t)a * b + (INT32_C(1) << 30)) >> 31);
}

/* x / 2^shift, with halves rounded away from zero. */
KWS_INLINE int32_t kws_shift_down(int32_t x, int32_t shift)
{
    const int32_t mask = (int32_t)((UINT32_C(1) << shift) - 1);
    return (x >> shift) + ((x & mask) > (mask >> 1) + (x < 0));
}

KWS_INLINE int8_t kws_saturate(int32_t x)
{
    return (int8_t)(x < INT8_MIN ? INT8_MIN : x > INT8_MAX ? INT8_MAX : x);
}

/* x / 2, rounded down. Compilers seldom find that Arm has one instruction for it. */
KWS_INLINE int8_t kws_saturate_half(int32_t x)
{
#if defined(__GNUC__) && defined(__ARM_FEATURE_SAT) && !defined(__aarch64__)
    __asm__("ssat %0, #8, %0, asr #1" : "+r"(x));
    return (int8_t)x;
#else
    return kws_saturate(x >> 1);
#endif
}

#endif
