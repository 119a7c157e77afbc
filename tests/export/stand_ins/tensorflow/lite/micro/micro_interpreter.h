// A test points these at the real interpreter, which Python has. Inputs and outputs each lie one
// after another from the start of the arena, so a run overwrites its inputs, as the real one does.
extern "C" {
bool (*stand_in_open)(const void *model, size_t arena_bytes);
size_t (*stand_in_bytes)(const void *model, bool output, size_t index);  // 0 after the last
void (*stand_in_invoke)(const void *model, int8_t *arena);
}

struct TfLiteTensor {
    union { int8_t *int8; } data;
    size_t bytes;
};

namespace tflite {

inline const struct Model *GetModel(const void *flatbuffer)
{
    return static_cast<const Model *>(flatbuffer);
}

class MicroInterpreter {
public:
    MicroInterpreter(const Model *model, const MicroOpResolver &, uint8_t *arena, size_t arena_bytes)
        : model_(model), arena_(reinterpret_cast<int8_t *>(arena)), arena_bytes_(arena_bytes)
    {
    }

    TfLiteStatus AllocateTensors()
    {
        if (!stand_in_open(model_, arena_bytes_)) return kTfLiteError;
        for (int side = 0; side < 2; side++) {
            int8_t *next = arena_;
            while (const size_t bytes = stand_in_bytes(model_, side, counts_[side])) {
                tensors_[side][counts_[side]++] = {{next}, bytes};
                next += bytes;
            }
        }
        return kTfLiteOk;
    }

    TfLiteStatus Invoke() { return stand_in_invoke(model_, arena_), kTfLiteOk; }
    TfLiteTensor *input(size_t index) { return &tensors_[0][index]; }
    TfLiteTensor *output(size_t index) { return &tensors_[1][index]; }
    size_t inputs_size() const { return counts_[0]; }
    size_t outputs_size() const { return counts_[1]; }

private:
    const Model *model_;
    int8_t *arena_;
    size_t arena_bytes_, counts_[2] = {};
    TfLiteTensor tensors_[2][32];
};

}  // namespace tflite
