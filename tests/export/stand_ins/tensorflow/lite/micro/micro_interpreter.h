struct TfLiteTensor {
    union { int8_t *int8; } data;
};

namespace tflite {

const struct Model *GetModel(const void *flatbuffer);

struct MicroInterpreter {
    MicroInterpreter(const Model *, const MicroOpResolver &, uint8_t *arena, size_t arena_bytes);
    TfLiteStatus AllocateTensors(), Invoke();
    TfLiteTensor *input(size_t index), *output(size_t index);
};

}  // namespace tflite
