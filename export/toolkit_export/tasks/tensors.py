"""Any outputs, as the network gives them."""

from collections.abc import Sequence
from functools import partial

from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.outputs import Returned, Shape, named, passed_on
from toolkit_export.tasks.task import Tail, TaskGates


class Tensors(TaskGates):
    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        name = "output" if len(returned) == 1 else "output_0"
        outputs = passed_on(returned, 0, name, returned[0].shape)
        gates = cls(task="tensors", output=outputs[0].name, probabilities=returned[0].is_share)
        return Tail(outputs, partial(named, outputs), gates)
