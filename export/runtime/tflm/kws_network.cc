// SPDX-License-Identifier: Apache-2.0
// The network run by TensorFlow Lite Micro, whose objects and arena live in the caller's memory.
// The interpreter cannot pause, so one step is a whole window. It trusts its flatbuffer and has only
// this model's operators, so the flatbuffer is linked in, and a blob holds just its checksum.
#include "kws_network.h"

#include <cstring>
#include <new>

#include "kws_model.h"
#include "kws_resolver.h"
#include "tensorflow/lite/micro/micro_interpreter.h"

extern "C" const unsigned char kws_flatbuffer[];

namespace {

struct Runtime {
    Runtime() : interpreter(tflite::GetModel(kws_flatbuffer), resolver, arena, sizeof arena) {}

    alignas(16) uint8_t arena[KWS_ARENA_BYTES];
    kws_resolver resolver;
    tflite::MicroInterpreter interpreter;
};

static_assert(sizeof(Runtime) + alignof(Runtime) <= 4 * KWS_NETWORK_WORDS,
              "this TensorFlow Lite Micro needs more room: raise KWS_NETWORK_WORDS in kws_model.h");

Runtime *runtime_of(kws_network_t *network)
{
    const uintptr_t address = reinterpret_cast<uintptr_t>(network->memory);
    return reinterpret_cast<Runtime *>((address + alignof(Runtime) - 1) & ~(alignof(Runtime) - 1));
}

}  // namespace

kws_error_t kws_network_check(uint32_t kind, kws_bytes_t section, uint32_t inputs, uint32_t labels)
{
    const uint32_t checksum = KWS_FLATBUFFER_CHECKSUM;
    const bool linked = kind == KWS_NETWORK_TFLM && section.size == sizeof checksum &&
                        std::memcmp(section.data, &checksum, sizeof checksum) == 0 &&
                        inputs == KWS_WINDOW_FRAMES * KWS_BANDS && labels == KWS_LABELS;
    return linked ? KWS_OK : KWS_ERROR_UNSUPPORTED;
}

uint32_t kws_network_bytes(const void *)
{
    return 4 * KWS_NETWORK_WORDS;
}

uint32_t kws_network_steps(const void *)
{
    return 1;
}

bool kws_network_init(kws_network_t *network)
{
    return (new (runtime_of(network)) Runtime)->interpreter.AllocateTensors() == kTfLiteOk;
}

int8_t *kws_network_begin(kws_network_t *network)
{
    return runtime_of(network)->interpreter.input(0)->data.int8;
}

const int8_t *kws_network_step(kws_network_t *network)
{
    tflite::MicroInterpreter &interpreter = runtime_of(network)->interpreter;
    int8_t *scores = interpreter.output(0)->data.int8;
    if (interpreter.Invoke() != kTfLiteOk) std::memset(scores, INT8_MIN, KWS_LABELS);  // no word
    return scores;
}
