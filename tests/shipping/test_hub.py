"""`hf:NAME`, on a tiny model that is saved as the hub's are."""

import sys

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import toolkit
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.run.runners.host import open_runner

SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 8}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub") / "tiny-vit"
    labels = {0: "lips", 1: "eyes,\nbrows", 2: "skin"}
    config = transformers.ViTConfig(
        **SMALL, image_size=16, intermediate_size=8, id2label=labels, initializer_range=0.3
    )
    model = transformers.ViTForImageClassification(config).eval()
    processor = transformers.BitImageProcessorPil(
        size={"shortest_edge": 20},
        crop_size={"height": 16, "width": 16},
        image_mean=[0.2, 0.4, 0.6],
        image_std=[0.3, 0.2, 0.1],
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder, model, processor


def test_the_file_answers_as_the_model_does_behind_its_own_processor(saved, tmp_path):
    folder, model, processor = saved
    pictures = generated_pictures(16, 20, 20, seed=1)
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")
    bundle = toolkit.export_network(
        f"hf:{folder}", target="onnx", precision="float32", photos=tmp_path, out=tmp_path / "b"
    )
    metadata = bundle.contract.metadata
    assert (bundle.contract.name, metadata["gates"]["task"]) == ("TinyVit", "classification")
    assert metadata["labels"] == ["lips", "eyes, brows", "skin"]
    assert metadata["crop"] == 16 / 20
    picture = pictures[0, 2:18, 2:18]
    scores = open_runner(bundle.model_path("onnx"))(picture[None])["scores"]
    with torch.no_grad():
        wanted = model(**processor(Image.fromarray(pictures[0]), return_tensors="pt")).logits
    np.testing.assert_allclose(scores, wanted, atol=1e-4)


def test_an_embedding_passes_no_layer_that_the_model_has_no_weights_for(saved):
    folder, model, _ = saved
    network, pixels = load_network(f"hf:{folder}", "embedding"), torch.randn(1, 3, 16, 16)
    assert not network.labels
    torch.testing.assert_close(network.module(pixels), model.vit(pixels).last_hidden_state[:, 0])


def test_what_cannot_be_loaded_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"Loading hf:.* failed.*Check the name"):
        load_network(f"hf:{tmp_path}", None)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UnavailableError, match=r"pip install '.\[hf\]'"):
        load_network(f"hf:{tmp_path}", None)
