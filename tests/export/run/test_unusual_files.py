import pytest

import toolkit_export as export
from tests.export.graph import test_failures as failures
from tests.export.quantize import test_tuning
from tests.export.quantize.test_repair import GATES, Planted, exported

pytestmark = pytest.mark.mobile


def test_dynamic_range_layers_are_right_on_the_oldest_runtime_and_on_phones(tmp_path, monkeypatch):
    monkeypatch.setattr("toolkit_export.graph.layer_graph._MANY_CHANNELS", 4)
    bundle = exported(Planted("activations"), tmp_path / "b", targets=["tflite"])
    assert bundle.record.files["tflite"].repair.float_activations
    report = export.check_bundle(bundle, GATES, ["tflite-2.14", "arm-a53", "gpu"])
    assert [verdict.status for verdict in report.verdicts] == ["passed"] * 4


def test_a_tuned_hard_swish_is_right_on_the_oldest_runtime_and_on_phones(tmp_path):
    bundle = test_tuning.exported(test_tuning.Uneven(), tmp_path / "b", targets=["tflite"])
    assert bundle.record.files["tflite"].tuned
    report = export.check_bundle(bundle, test_tuning.GATES, ["tflite-2.14", "arm-a53", "gpu"])
    assert [verdict.status for verdict in report.verdicts] == ["passed"] * 4


def test_one_tensor_under_two_names_is_given_twice_by_every_runtime(tmp_path):
    module = failures.Finishing(lambda y: {"y": y, "twin": y})
    bundle = failures.exported(module, tmp_path / "b", ("y", "twin"), targets=["tflite"])
    report = export.check_bundle(bundle, failures.GATES, ["tflite-2.14", "gpu"])
    assert [verdict.status for verdict in report.verdicts] == ["passed"] * 3
