"""Where each activation lives, so that those never needed together share memory."""

from dataclasses import dataclass

from kws.graph import Graph, QuantizedTensor


@dataclass(frozen=True)
class Arena:
    offsets: dict[QuantizedTensor, int]
    size_bytes: int

    @classmethod
    def plan(cls, graph: Graph) -> Arena:
        """Largest first, each at the lowest offset that is free for as long as it lives.

        A streaming network's outputs come before those, in their order, and are never given up.
        """
        # A reshaped tensor is its input under another name, and a state is its next value's.
        owner = {graph.input: graph.input} | dict(graph.states)
        lives = {graph.input: {0}}
        for step, operator in enumerate(graph.operators):
            reshaped = operator.name == "RESHAPE"
            owner[operator.output] = owner[operator.inputs[0]] if reshaped else operator.output
            for tensor in owner.keys() & (*operator.inputs, operator.output):
                born = min(lives.get(owner[tensor], {step}))
                lives[owner[tensor]] = set(range(born, step + 1))

        placed: dict[QuantizedTensor, int] = {}
        for tensor in graph.outputs if graph.states else ():
            placed[tensor] = sum(earlier.size for earlier in placed)
            lives[tensor] = set(range(len(graph.operators)))
        for tensor in sorted(
            (one for one in lives if one not in placed), key=lambda one: -one.size
        ):
            offset = 0
            for other in sorted(placed, key=placed.__getitem__):
                if lives[other] & lives[tensor] and placed[other] < offset + tensor.size:
                    offset = max(offset, placed[other] + other.size)
            placed[tensor] = offset
        size_bytes = max(offset + tensor.size for tensor, offset in placed.items())
        return cls({tensor: placed[owner[tensor]] for tensor in owner}, size_bytes)
