#include <cstddef>
#include <cstdint>

enum TfLiteStatus { kTfLiteOk, kTfLiteError };

namespace tflite {

class MicroOpResolver {};

template <unsigned count>
struct MicroMutableOpResolver : MicroOpResolver {
    TfLiteStatus AddAdd(), AddAveragePool2D(), AddConv2D(), AddFullyConnected(), AddMaxPool2D(),
        AddReshape(), AddSoftmax();
};

}  // namespace tflite
