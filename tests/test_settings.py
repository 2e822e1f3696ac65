"""Settings on their way from options or keywords to a function."""

from dataclasses import fields
from pathlib import Path

import pytest

import toolkit
from toolkit.settings import ExportSettings
from toolkit_export.base.errors import InputError


@pytest.mark.parametrize(
    ("function", "keywords", "message"),
    [
        ("check", {"max_latency": 5}, "no setting `max_latency`. Did you mean `max_latency_ms`"),
        ("check", {"cases": "many"}, "`cases` is 'many'"),
        ("evaluate", {"data": "a.csv", "zzz": 1}, "no setting `zzz`. There are .*max_error"),
        ("evaluate", {}, "`data` is missing"),
        ("export_model", {"target": "tf"}, "coreml, tflite, onnx, not tf"),
        ("export_model", {"target": "onnx", "precision": "int4"}, "`precision` is 'int4'.*'int8'"),
        ("export_model", {"target": "onnx", "size": 8}, "--size is .* not for a skin checkpoint"),
        ("export_network", {"target": "onnx", "bar_length": 0}, "--bar-length is for skin"),
    ],
)
def test_a_bad_keyword_is_named_before_any_file_is_opened(function, keywords, message):
    with pytest.raises(InputError, match=message):
        getattr(toolkit, function)("absent", **keywords)


def test_options_and_keywords_make_the_same_settings(cli, monkeypatch):
    def export_network(model, settings):
        raise InputError(repr(settings))

    monkeypatch.setattr(toolkit, "export_network", export_network)
    outcome = cli("export", "a.pt2", "--target", "onnx", "--size", 8, "--std", "1/2", "--out", "b")
    wanted = ExportSettings(target=("onnx",), size=(8, 8), std=(0.5, 0.5, 0.5), out=Path("b"))
    assert repr(wanted) in outcome.err
    assert ExportSettings.of(target="onnx", size=8, std=[0.5] * 3, out="b") == wanted


def test_every_setting_of_export_is_named_as_its_option(cli):
    options = {word for word in cli("export", "--help").out.split() if word.startswith("--")}
    names = {"--" + field.name.replace("_", "-") for field in fields(ExportSettings)}
    assert options - {"--help", "--no-tune", "--json", "--junit", "--markdown"} == names
