"""What was measured of the starter model on real photographs."""

from toolkit.assets import STARTER_RECORD
from toolkit.evaluation.agreement import Agreement
from toolkit.evaluation.consistency import Consistency
from toolkit_export.base.records import Record


class StarterRecord(Record):
    sha256: str  # of the checkpoint that was measured
    real_lights: Consistency
    agreement: dict[str, Agreement]  # by set of photos


def starter_record(sha256: str) -> StarterRecord | None:
    """None for any other model, and for a rebuilt starter that has not been measured yet."""
    record = StarterRecord.model_validate_json(STARTER_RECORD.read_bytes())
    return record if record.sha256 == sha256 else None
