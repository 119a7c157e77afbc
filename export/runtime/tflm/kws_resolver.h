/* SPDX-License-Identifier: Apache-2.0 */
// The operators of this export and no others, so that the linker can drop the rest.
#ifndef KWS_RESOLVER_H
#define KWS_RESOLVER_H

#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

struct kws_resolver : tflite::MicroMutableOpResolver<$count> {
    kws_resolver()
    {
        $calls
    }
};

#endif
