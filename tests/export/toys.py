"""What tests build their own small models from, and their results on the host."""

from torch import nn

import toolkit_export as export
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.results import Results


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def contract_of(taken, name="Toy", **outputs):
    """`taken` is an input, or the shape of the features `x`. Each output is given as its shape."""
    taken = export.Features(name="x", shape=taken) if isinstance(taken, tuple) else taken
    tensors = [export.Tensor(name=key, shape=shape) for key, shape in outputs.items()]
    return export.Contract(name=name, input=taken, outputs=tensors)


def host_results(bundle, target):
    """As a phone would write them, for every model."""
    lane, parts = HostLane(), []
    for model in bundle.models.values():
        run = lane.run(model.model_path(target), *lane.drivers(target), model.inputs())
        ids = {"model_id": model.record.model_id, "inputs_sha256": model.inputs_sha256()}
        parts.append(ids | {"runs": [run]})
    return Results(**parts[0], other_models=parts[1:])
