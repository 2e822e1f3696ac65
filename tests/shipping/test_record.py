"""`bundle.json` against what each model file embeds."""

import json
import shutil

import pytest

from toolkit_export.base.errors import InputError
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.formats import TARGETS

EDITS = {
    "contract.metadata.shade_names": lambda r, _: r["contract"]["metadata"][
        "shade_names"
    ].reverse(),
    "contract.metadata.shade_lab": lambda r, _: r["contract"]["metadata"].pop("shade_lab"),
    "contract.outputs": lambda r, _: r["contract"]["outputs"].pop(),
    "model_id": lambda r, _: r.update(model_id="0" * 16),
    "precision": lambda r, target: r["files"][target].update(precision="float32"),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("field", EDITS)
def test_an_edited_record_is_refused(field, target, starter_bundle, tmp_path, cli, portrait):
    folder = shutil.copytree(starter_bundle("int8"), tmp_path / "bundle")
    record = json.loads((folder / "bundle.json").read_bytes())
    for model in record, *record["other_models"]:
        model["files"] = {target: model["files"][target]}
    (folder / "bundle.json").write_text(json.dumps(record, sort_keys=True))
    open_bundle(folder)  # its layout and the order of its keys are free

    EDITS[field](record, target)
    (folder / "bundle.json").write_text(json.dumps(record))
    for outcome in cli("check", folder), cli("predict", portrait, "--model", folder):
        assert outcome.code == 2
        assert f"`{field}` in bundle.json is not what app/models/SkinTone" in outcome.err


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_cut_off_file_under_its_own_checksum_is_refused(
    share, target, starter_bundle, bundle_with
):
    def cut(path):
        file = next(path.rglob("*.mlmodel"), path)
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])

    folder = bundle_with(open_bundle(starter_bundle("int8")), target, cut)
    with pytest.raises(InputError, match=r"cannot be read as|is not what"):
        open_bundle(folder)
