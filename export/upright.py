"""A window network with time down its tensors, where it was across them. No result changes.

CMSIS-NN gives a convolution of height 1 to `arm_convolve_1_x_n_s8`, which on Helium is wrong for
some strides and paddings.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_AXES = [0, 2, 1, 3]


def upright(flatbuffer: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
    graph, turned = model.subgraphs[0], set()
    for operator in graph.operators:
        (source, *others), result = operator.inputs, graph.tensors[operator.outputs[0]]
        if len(result.shape) != len(_AXES):
            continue
        if model.operatorCodes[operator.opcodeIndex].builtinCode == schema.BuiltinOperator.RESHAPE:
            if result.shape[1] > 1:
                continue
            _turn(result)
            # The constant may be shared, and the output's own shape serves as well.
            operator.inputs, operator.builtinOptions = [source], schema.ReshapeOptionsT()
            operator.builtinOptionsType = schema.BuiltinOptions.ReshapeOptions
            operator.builtinOptions.newShape = result.shape
        elif source in turned:
            _turn(result)
            _turn_options(operator.builtinOptions)
            if isinstance(operator.builtinOptions, schema.Conv2DOptionsT):
                weights = graph.tensors[others[0]]
                buffer = model.buffers[weights.buffer]
                buffer.data = np.reshape(buffer.data, weights.shape).transpose(_AXES).flatten()
                _turn(weights)
        else:
            continue
        turned.add(operator.outputs[0])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _turn(tensor: Any) -> None:
    tensor.shape, tensor.shapeSignature = tensor.shape[_AXES], None


def _turn_options(options: Any) -> None:
    fields = vars(options)
    for down, across in [
        ("strideH", "strideW"),
        ("filterHeight", "filterWidth"),
        ("dilationHFactor", "dilationWFactor"),
    ]:
        if down in fields:
            fields[down], fields[across] = fields[across], fields[down]
