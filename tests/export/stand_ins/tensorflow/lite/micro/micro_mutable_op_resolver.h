#include <cstddef>
#include <cstdint>

enum TfLiteStatus { kTfLiteOk, kTfLiteError };

namespace tflite {

class MicroOpResolver {};

template <unsigned count>
struct MicroMutableOpResolver : MicroOpResolver {
    TfLiteStatus AddAdd() { return kTfLiteOk; }
    TfLiteStatus AddAveragePool2D() { return kTfLiteOk; }
    TfLiteStatus AddConcatenation() { return kTfLiteOk; }
    TfLiteStatus AddConv2D() { return kTfLiteOk; }
    TfLiteStatus AddDepthwiseConv2D() { return kTfLiteOk; }
    TfLiteStatus AddFullyConnected() { return kTfLiteOk; }
    TfLiteStatus AddMaxPool2D() { return kTfLiteOk; }
    TfLiteStatus AddReshape() { return kTfLiteOk; }
    TfLiteStatus AddSoftmax() { return kTfLiteOk; }
    TfLiteStatus AddStridedSlice() { return kTfLiteOk; }
};

}  // namespace tflite
