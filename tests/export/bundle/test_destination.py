"""What an export may do to the folder that it is given."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

import toolkit
import toolkit_export as export
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksums, replacing, restore_folder
from toolkit_export.bundle.destination import Destination, claimed, write_bundle
from toolkit_export.bundle.folder import open_bundle

INPUTS = "verify/inputs.npy"


def test_a_second_target_joins_the_first(toys, toy_copy):
    before = open_bundle(toy_copy).record.files["onnx"]
    toys.export(toy_copy, ("coreml",), precision="float32")
    files = open_bundle(toy_copy).record.files
    assert set(files) == {"onnx", "coreml"} and files["onnx"] == before


def test_a_second_target_of_another_model_is_refused(toys, toy_copy):
    before = checksums(toy_copy)
    with pytest.raises(InputError, match="targets all hold the same models"):
        toys.export(toy_copy, ("coreml",), seed=1)
    assert checksums(toy_copy) == before


def test_a_model_of_another_name_needs_overwrite_even_for_every_target(toys, toy_copy):
    before, options = checksums(toy_copy), export.Options(targets=["onnx"], precision="float32")
    with pytest.raises(InputError, match=r"holds the model Toy, and this is Pair.*--overwrite"):
        export.export_models([toys.pair()], toy_copy, options)
    assert checksums(toy_copy) == before
    options = replace(options, targets=["coreml"])
    export.export_models([toys.pair()], Destination(toy_copy, overwrite=True), options)
    assert [path.name for path in (toy_copy / "app/models").iterdir()] == ["Pair.mlpackage"]


def test_files_that_export_did_not_write_are_kept(toys, toy_copy):
    (toy_copy / "app/models/notes.txt").write_text("mine")
    toys.export(toy_copy, seed=1, precision="float32")
    assert (toy_copy / "app/models/notes.txt").read_text() == "mine"


def test_a_folder_or_file_that_is_no_bundle_is_left_alone(toys, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for out in tmp_path, tmp_path / "thesis.txt":
        with pytest.raises(InputError, match="left alone"):
            toys.export(out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def rewrite(folder, finish):
    with claimed(Destination(folder), open_bundle(folder).record.model_id) as old:
        models = {file.path: folder / file.path for file in old.record.files.values()}
        write_bundle(folder, old.record, models | {"verify": folder / "verify"}, old, finish)


def test_a_full_disk_leaves_the_previous_bundle_and_no_litter(toy_copy):
    def fill(folder, record):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = checksums(toy_copy.parent)
    with pytest.raises(OSError, match="No space"):
        rewrite(toy_copy, fill)
    assert checksums(toy_copy.parent) == before


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_leaves_the_previous_bundle_and_the_next_export_works(toy_copy):
    before = checksums(toy_copy)
    arguments = toy_copy, lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    process = multiprocessing.get_context("fork").Process(target=rewrite, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert checksums(toy_copy) == before
    assert list(toy_copy.parent.glob(".*.partial"))
    rewrite(toy_copy, None)
    open_bundle(toy_copy)
    assert list(toy_copy.parent.iterdir()) == [toy_copy]


def test_leftovers_go_but_not_a_file_that_is_being_written_or_a_users_own(tmp_path):
    for name in ".model.0123abcd.partial.safetensors", ".notes.partial":
        (tmp_path / name).write_text("half")
    with replacing(tmp_path / "slow.txt") as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "quick.txt") as quick:
            quick.write_text("quick")
    assert {path.name for path in tmp_path.iterdir()} == {".notes.partial", "quick.txt", "slow.txt"}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("renames", [1, 2, 3])
def test_a_kill_after_any_rename_loses_no_bundle(renames, toys, toy_copy):
    def die():
        rename, done = Path.rename, []

        def counted(*names):
            done.append(rename(*names))
            if len(done) == renames:
                os.kill(os.getpid(), signal.SIGKILL)
            return done[-1]

        Path.rename = counted
        rewrite(toy_copy, lambda folder, _: (folder / "new").touch())

    (toy_copy / "notes.txt").write_text("mine")
    process = multiprocessing.get_context("fork").Process(target=die)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL and toy_copy.exists() == (renames > 1)
    for_a_reader = shutil.copytree(toy_copy.parent, toy_copy.parent.with_suffix(".copy"))
    assert ("new" in open_bundle(for_a_reader / toy_copy.name).record.checksums) == (renames > 1)
    toys.export(toy_copy, seed=1, precision="float32")
    assert (toy_copy / "notes.txt").read_text() == "mine"
    assert list(toy_copy.parent.iterdir()) == [toy_copy]


def test_a_reader_between_two_renames_waits_for_the_new_bundle(toy_copy, monkeypatch):
    rename, readers = Path.rename, []

    def with_a_reader(*names):
        renamed = rename(*names)
        if not readers:
            readers.append(pool.submit(open_bundle, toy_copy))
            assert not wait(readers, 0.2).done
        return renamed

    monkeypatch.setattr(Path, "rename", with_a_reader)
    with ThreadPoolExecutor(1) as pool:
        rewrite(toy_copy, lambda folder, _: (folder / "new").touch())
    assert "new" in readers[0].result().record.checksums


def test_a_refused_second_rename_brings_the_old_bundle_back(toy_copy, monkeypatch):
    def refusing(source, target):  # as Windows does while a virus scanner reads the new files
        if (source / "new").exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    rename, before = Path.rename, checksums(toy_copy.parent)
    monkeypatch.setattr(Path, "rename", refusing)
    with pytest.raises(PermissionError):
        rewrite(toy_copy, lambda folder, _: (folder / "new").touch())
    assert checksums(toy_copy.parent) == before


@pytest.mark.parametrize("is_new", [True, False])
def test_of_two_models_exported_at_once_the_first_stays(is_new, toys, toy_copy, monkeypatch):
    out = toy_copy.with_name("new") if is_new else toy_copy
    waiting = threading.Event()
    monkeypatch.setattr(
        "toolkit_export.bundle.destination.step", lambda _: waiting.set() or nullcontext()
    )
    with ThreadPoolExecutor(1) as pool:
        second = []

        def start_the_second(folder, record):
            second.append(pool.submit(toys.export, out, seed=2, precision="float32"))
            assert waiting.wait(60)

        first = toys.export(out, precision="float32", finish=start_the_second)
        with pytest.raises(InputError, match="Another export wrote"):
            second[0].result()
    assert open_bundle(out).record == first.record
    again = toys.export(out, seed=2, precision="float32")
    assert open_bundle(out).record.model_id == again.record.model_id != first.record.model_id


def test_a_bundle_that_arrives_while_photos_are_prepared_stays(toy_bundle, tmp_path, monkeypatch):
    def arrive(count, seed):
        shutil.copytree(toy_bundle.folder, tmp_path / "bundle", dirs_exist_ok=True)
        return drawn_faces(2, seed)

    monkeypatch.setattr("toolkit.shipping.exporting.drawn_faces", arrive)
    with pytest.raises(InputError, match="Another export wrote"):
        toolkit.export_model(target="onnx", out=tmp_path / "bundle")


def test_a_bundle_from_an_export_that_does_not_share_the_lock_stays(toys, toy_bundle, tmp_path):
    def arrive(folder, record):
        shutil.copytree(toy_bundle.folder, tmp_path / "bundle")

    with pytest.raises(InputError, match="Another export wrote"):
        toys.export(tmp_path / "bundle", seed=1, precision="float32", finish=arrive)
    assert open_bundle(tmp_path / "bundle").record == toy_bundle.record


def test_exports_at_once_take_turns(toy_copy):
    def count(folder, record):
        counter = toy_copy / "count"
        (folder / "count").write_text(str(int(counter.read_text()) + 1 if counter.exists() else 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rewrite, [toy_copy] * 12, [count] * 12))
    open_bundle(toy_copy)
    assert (toy_copy / "count").read_text() == "12"


def edit_record(folder, change):
    record = json.loads((folder / "bundle.json").read_text())
    change(record)
    (folder / "bundle.json").write_text(json.dumps(record))


@pytest.mark.parametrize(
    "path", ["../x.onnx", "/x.onnx", "app/../../x.onnx", "C:\\x.onnx", "..\\x"]
)
def test_a_path_cannot_reach_outside_the_bundle(path, toy_copy):
    edit_record(toy_copy, lambda record: record["files"]["onnx"].update(path=path))
    with pytest.raises(InputError, match="not inside the bundle"):
        open_bundle(toy_copy)


def link_out(folder):
    (folder / INPUTS).rename(folder.parent / "inputs.npy")
    (folder / INPUTS).symlink_to(folder.parent / "inputs.npy")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda folder: (folder / "app/models/Toy.onnx").write_bytes(b"x"),
            "Toy.onnx does not match",
        ),
        (lambda folder: (folder / INPUTS).unlink(), "inputs.npy is missing"),
        (lambda folder: (folder / "bundle.json").write_text('{"format": 1'), "not JSON"),
        (lambda folder: edit_record(folder, lambda r: r.update(format=3)), "version 3.*Upgrade"),
        (lambda folder: edit_record(folder, lambda r: r.pop("contract")), "at contract"),
        (link_out, "leads out"),
    ],
)
def test_a_damaged_bundle_names_the_cause(damage, cause, toy_copy):
    damage(toy_copy)
    with pytest.raises(InputError, match=cause):
        open_bundle(toy_copy)


def test_a_folder_that_a_kill_left_aside_survives_a_scripts_mkdir(tmp_path):
    aside, folder = tmp_path / ".bundle.previous.partial", tmp_path / "bundle"
    aside.mkdir()
    (aside / "notes.txt").write_text("mine")
    folder.mkdir()
    restore_folder(folder)
    assert (folder / "notes.txt").read_text() == "mine" and not aside.exists()
