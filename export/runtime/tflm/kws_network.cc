// SPDX-License-Identifier: Apache-2.0
// Networks run by TensorFlow Lite Micro, whose objects and arena live in the caller's memory. The
// interpreter cannot pause, so one step is a whole run. It trusts its flatbuffer and has only this
// export's operators, so the flatbuffers are linked in, and a blob holds just their checksums.
#include "kws_network.h"

#include <cstring>
#include <new>

#include "kws_flatbuffers.h"
#include "kws_model.h"
#include "kws_resolver.h"
#include "tensorflow/lite/micro/micro_interpreter.h"

namespace {

// In memory it is followed by the arena, and then by the outputs that are kept.
struct alignas(16) Runtime {
    explicit Runtime(const kws_flatbuffer_t &flatbuffer)
        : linked(flatbuffer),
          interpreter(tflite::GetModel(linked.data), resolver, arena(), linked.arena_bytes)
    {
    }

    uint8_t *arena() { return reinterpret_cast<uint8_t *>(this + 1); }
    int8_t *kept() { return reinterpret_cast<int8_t *>(arena() + linked.arena_bytes); }

    const kws_flatbuffer_t &linked;
    kws_resolver resolver;
    tflite::MicroInterpreter interpreter;
};

static_assert(sizeof(Runtime) + alignof(Runtime) <= KWS_OBJECT_BYTES,
              "this TensorFlow Lite Micro needs more room: raise KWS_OBJECT_BYTES in kws_model.h");

Runtime *runtime_of(kws_network_t *network)
{
    const uintptr_t address = reinterpret_cast<uintptr_t>(network->memory);
    return reinterpret_cast<Runtime *>((address + alignof(Runtime) - 1) & ~(alignof(Runtime) - 1));
}

const kws_flatbuffer_t *linked_as(const void *checksum)
{
    for (const kws_flatbuffer_t &linked : kws_flatbuffers) {
        if (std::memcmp(checksum, &linked.checksum, sizeof linked.checksum) == 0) return &linked;
    }
    return nullptr;
}

#if KWS_WITH_PHONES
// The arena reuses the inputs' memory during a run, so the state waits outside it.
void restore_state(Runtime &runtime)
{
    tflite::MicroInterpreter &interpreter = runtime.interpreter;
    const int8_t *kept = runtime.kept() + runtime.linked.outputs;
    for (size_t i = 1; i < interpreter.inputs_size(); i++) {
        TfLiteTensor *state = interpreter.input(i);
        std::memcpy(state->data.int8, kept, state->bytes);
        kept += state->bytes;
    }
}

void keep_outputs(Runtime &runtime)
{
    int8_t *kept = runtime.kept();
    for (size_t i = 0; runtime.linked.kept_bytes && i < runtime.interpreter.outputs_size(); i++) {
        const TfLiteTensor *output = runtime.interpreter.output(i);
        std::memcpy(kept, output->data.int8, output->bytes);
        kept += output->bytes;
    }
}
#else
void restore_state(Runtime &) {}
void keep_outputs(Runtime &) {}
#endif

}  // namespace

kws_error_t kws_network_check(uint32_t kind, kws_bytes_t section, uint32_t inputs, uint32_t labels)
{
    if (kind != KWS_NETWORK_TFLM || section.size != sizeof(uint32_t)) return KWS_ERROR_UNSUPPORTED;
    const kws_flatbuffer_t *linked = linked_as(section.data);
    const bool fits = linked && linked->inputs == inputs && linked->outputs == labels;
    return fits ? KWS_OK : KWS_ERROR_UNSUPPORTED;
}

uint32_t kws_network_bytes(const void *spec)
{
    const kws_flatbuffer_t *linked = linked_as(spec);
    return KWS_OBJECT_BYTES + linked->arena_bytes + linked->kept_bytes;
}

uint32_t kws_network_steps(const void *)
{
    return 1;
}

bool kws_network_init(kws_network_t *network)
{
    Runtime *runtime = new (runtime_of(network)) Runtime(*linked_as(network->spec));
    return runtime->interpreter.AllocateTensors() == kTfLiteOk;
}

int8_t *kws_network_begin(kws_network_t *network)
{
    return runtime_of(network)->interpreter.input(0)->data.int8;
}

const int8_t *kws_network_step(kws_network_t *network)
{
    Runtime &runtime = *runtime_of(network);
    int8_t *scores = runtime.interpreter.output(0)->data.int8;
    restore_state(runtime);
    if (runtime.interpreter.Invoke() == kTfLiteOk) {
        keep_outputs(runtime);
    } else {
        std::memset(scores, INT8_MIN, runtime.linked.outputs);  // no word
    }
    return scores;
}

#if KWS_WITH_PHONES
int8_t *kws_network_outputs(kws_network_t *network)
{
    return runtime_of(network)->kept();
}

bool kws_network_keeps(const void *spec, uint64_t bytes)
{
    return bytes <= linked_as(spec)->kept_bytes;
}
#endif
