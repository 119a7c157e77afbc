"""The ONNX network with the front end in its graph: samples in, probabilities out."""

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray

from kws.export.job import WindowPart
from kws.frontend import FEATURE_AT_0_DB, SILENT_FEATURE, STEPS_PER_DB

_AROUND_THE_NETWORK = """
kws (float[1, {samples}] audio) => (float[1, {labels}] probabilities) {{
    signal = Unsqueeze(audio, last_axis)
    spectrum = STFT<onesided = 1>(signal, step, hann)
    power = ReduceSumSquare<axes = [3], keepdims = 0>(spectrum)
    mel = MatMul(power, filters)
    audible = Max(mel, floor)
    nepers = Log(audible)
    image = Unsqueeze(nepers, last_axis)
    codes = QuantizeLinear(image, nepers_per_code, code_at_0_db)
    probabilities = DequantizeLinear(scores, score_scale, score_zero_point)
}}
"""


def with_front_end(part: WindowPart) -> bytes:
    frontend, output = part.model.frontend, part.graph.output
    constants: dict[str, NDArray[np.generic]] = {
        "last_axis": np.array([-1], np.int64),
        "step": np.array(frontend.step_samples, np.int64),
        "hann": frontend.hann,
        "filters": frontend.filters.T,
        "floor": np.array(
            10 ** ((SILENT_FEATURE - FEATURE_AT_0_DB) / STEPS_PER_DB / 10), np.float32
        ),
        "nepers_per_code": np.array(np.log(10) / 10 / STEPS_PER_DB, np.float32),
        "code_at_0_db": np.array(FEATURE_AT_0_DB, np.int8),
        "score_scale": np.array(output.scale, np.float32),
        "score_zero_point": np.array(output.zero_point, np.int8),
    }
    model = onnx.load_from_string(part.model.onnx)
    graph = onnx.parser.parse_graph(
        _AROUND_THE_NETWORK.format(samples=part.model.window_samples, labels=len(part.labels))
    )
    last = graph.node.pop()
    graph.node.extend([*model.graph.node, last])
    graph.initializer.extend(model.graph.initializer)
    graph.initializer.extend(onnx.numpy_helper.from_array(v, name) for name, v in constants.items())
    model.graph.CopyFrom(graph)
    serialized: bytes = model.SerializeToString()
    return serialized
