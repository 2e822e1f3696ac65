"""Loads `hf:NAME`: a vision model of Hugging Face's `transformers`, from its hub or a folder."""

from functools import partial
from typing import Any

from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.base.silence import silenced
from toolkit_export.graph.float32 import in_float32
from toolkit_export.networks.network import Channels, Network, Shape, users_code
from toolkit_export.settings import TASKS, Task

_HEADS = {
    "classification": "ForImageClassification",
    "segmentation": "ForSemanticSegmentation",
    "detection": "ForObjectDetection",
}
_ADVICE = "Check the name, that it is a vision model, and that its weights can be fetched."


def load_pretrained(name: str, task: Task | None) -> Network:
    """No code that comes with the model runs."""
    try:
        import transformers
    except ImportError as error:
        raise UnavailableError(
            f"transformers cannot be imported ({error}). In the toolkit's clone, run "
            "`pip install '.[hf]'`."
        ) from None
    with users_code(f"Loading hf:{name}", _ADVICE):
        with silenced():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            pixels = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        kind = config.architectures[0]
        own = next((each for each in TASKS if kind.endswith(_HEADS.get(each, " "))), None)
        loader = transformers.AutoModel if task == "embedding" else getattr(transformers, kind)
        module, loading = loader.from_pretrained(name, config=config, output_loading_info=True)
    random = sorted(loading["missing_keys"])
    if lacking := [key for key in random if task != "embedding" or not key.startswith("pooler.")]:
        raise InputError(f"hf:{name} has no weights for `{lacking[0]}`, which would be random.")
    task = task or own
    module = in_float32(module).eval()
    module.register_forward_hook(partial(_answer, task, pooled=not random))
    shapes, crop = _size(pixels.to_dict())
    mean, std = _normalisation(pixels)
    labels = [label for _, label in sorted(config.id2label.items())] if task == own else []
    return Network(
        module,
        name.rstrip("/").rpartition("/")[2],
        input_names=("pixel_values",),
        shapes=shapes,
        mean=mean,
        std=std,
        crop=crop,
        labels=[" ".join(str(label).split()) for label in labels],
        task=task,
    )


def _answer(task: Task | None, _: Any, __: Any, result: Any, *, pooled: bool) -> Any:
    """Without the hidden states that come beside it."""
    if task == "embedding":
        has_pool = pooled and "pooler_output" in result
        return result["pooler_output"] if has_pool else result["last_hidden_state"][:, 0]
    if "pred_boxes" in result:
        return {key: result[key] for key in ("logits", "pred_boxes")}
    return result.get("logits", result)


def _size(processor: dict[str, Any]) -> tuple[tuple[Shape, ...], float]:
    """The picture's shape, if it has one, and the share of a photo's sides that it shows."""

    def sides(size: dict[str, int]) -> list[int]:
        return [size.get(side) or size.get("shortest_edge") or 0 for side in ("height", "width")]

    shown = scaled = sides(processor.get("size") or {})
    crop = 1.0
    if processor.get("do_center_crop") and all(scaled):
        shown = sides(processor["crop_size"])
        crop = min(min(shown) / min(scaled), 1)
    elif min(scaled) < 384:  # from there on, the processors that have `crop_pct` ignore it
        crop = processor.get("crop_pct") or 1.0
    return ((3, *shown),) if all(shown) else (), crop


def _normalisation(processor: Any) -> tuple[Channels, Channels]:
    """For pixels of 0-1, whatever scale the processor gives them."""
    for step in "do_flip_channel_order", "rescale_offset", "include_top":
        if getattr(processor, step, False):
            raise InputError(
                f"This model's image processor has `{step}`, which --mean and --std cannot say. "
                "Give file.py:function, with a module that takes that step itself."
            )
    scale = 255 * (processor.rescale_factor if processor.do_rescale else 1)
    given = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
    mean, std = (each if isinstance(each, list | tuple) else [each] * 3 for each in given)
    return tuple(value / scale for value in mean), tuple(value / scale for value in std)
