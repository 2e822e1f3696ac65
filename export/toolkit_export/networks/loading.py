"""Loads `net.pt2`, `file.py:function`, `timm:NAME` or `hf:NAME`, which may run code."""

import copy
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import torch
from torch import nn

from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.graph.float32 import in_float32
from toolkit_export.networks.hub import load_pretrained
from toolkit_export.networks.network import NOT_THE_USERS, Network, users_code
from toolkit_export.networks.programs import from_programs_module, is_programs_module, load_program
from toolkit_export.settings import Task


def load_network(model: nn.Module | Path | str, task: Task | None) -> Network:
    if isinstance(model, nn.Module):
        return _from_module(model, type(_unwrapped(model)).__name__)
    text = str(model)
    if text.startswith("timm:"):
        return _from_timm(text.removeprefix("timm:"), task or "classification")
    if text.startswith("hf:"):
        return load_pretrained(text.removeprefix("hf:"), task)
    if found := re.fullmatch(r"(.+\.py)(?::(.*))?", text):
        return _from_function(_existing(found[1]), found[2] or "")
    if text.lower().endswith(".pt2"):
        return load_program(_existing(text))
    raise InputError(
        f"{text} is not a network that can be loaded. Give a .pt2 file from `torch.export.save`, "
        "timm:NAME, hf:NAME, or file.py:function, which returns the module with its weights."
    )


@contextmanager
def own_imports() -> Iterator[None]:
    """Forget the user's files that the block imports, so that the next model reads its own afresh.

    No bytecode is written, since Python would trust it after a quick edit of the same length.
    """
    path, known, bytecode = [*sys.path], {*sys.modules}, sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        added = [each for each in sys.path if each not in path]
        own = [each for each in added if not each.startswith(NOT_THE_USERS)]  # libraries add some
        roots = {Path(each).resolve() for each in (*own, ".")}
        for top in {name.partition(".")[0] for name in sys.modules} - known:
            if any(_holds(root, top) for root in roots):
                for name in [each for each in sys.modules if each.partition(".")[0] == top]:
                    del sys.modules[name]
        sys.path[:] = [each for each in sys.path if each not in own]
        sys.dont_write_bytecode = bytecode


def _holds(root: Path, package: str) -> bool:
    spec = getattr(sys.modules.get(package), "__spec__", None)
    places = (spec.submodule_search_locations or filter(None, [spec.origin])) if spec else ()
    return any(Path(place).parent == root for place in places)


def _existing(name: str) -> Path:
    if not Path(name).is_file():
        raise InputError(f"There is no file {name}. Check the path.")
    return Path(name)


def _from_module(module: nn.Module, name: str, examples: tuple[torch.Tensor, ...] = ()) -> Network:
    module = _unwrapped(module)
    if is_programs_module(module):
        return from_programs_module(module, name)
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError(f"{name} is TorchScript, which not all converters read. Give the module.")
    parameters = inspect.signature(module.forward).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    keywords = tuple(p.name for p in parameters if p.kind == p.KEYWORD_ONLY)
    shapes = tuple(tuple(example.shape[1:]) for example in examples)
    advice = "If it holds a program's `module()`, put `torch.export.unflatten(program)` there."
    with users_code("Calling the network's `eval()`", advice):
        module = in_float32(module).cpu()
        module.eval()  # its own `train` may return nothing
    return Network(module, name, tuple(names), shapes, keywords=keywords)


def _unwrapped(module: nn.Module) -> nn.Module:
    """Without `DataParallel` and `torch.compile`, at any depth. The given one is not changed."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    if "_orig_mod" in module._modules:
        return _unwrapped(module.get_submodule("_orig_mod"))
    parts = {k: None if part is None else _unwrapped(part) for k, part in module._modules.items()}
    if parts == module._modules and module._compiled_call_impl is None:
        return module
    plain = copy.copy(module)  # which leaves out what `module.compile()` added
    plain._modules = parts
    return plain


def _run_file(path: Path) -> ModuleType:
    """As for a script, its neighbours can be imported, and its `forward` may still do so later.

    So can the package that it is in, by a relative import or by its name.
    """
    folder = root = path.resolve().parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    if root == folder and folder.is_relative_to(here := Path.cwd().resolve()):
        root = here  # a package needs no `__init__.py`
    sys.path[:0] = [
        each for each in dict.fromkeys(map(str, (folder, root))) if each not in sys.path
    ]
    name = re.sub(r"\W", "_", f"user_{path.stem}")
    name = ".".join([*folder.relative_to(root).parts, name])
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[spec.name] = code = importlib.util.module_from_spec(spec)
    with users_code(f"Running {path}"):
        spec.loader.exec_module(code)
    return code


def _from_function(path: Path, name: str) -> Network:
    if not name:
        raise InputError(f"Name the function that returns the network, as in {path}:build.")
    code = _run_file(path)
    if not callable(function := getattr(code, name, None)) or isinstance(function, nn.Module):
        raise InputError(f"{path} has no function `{name}`. Name one that returns the network.")
    with users_code(f"Calling `{name}()`"):
        result = function()
    match result:
        case nn.Module():
            return _from_module(result, path.stem)
        case (nn.Module() as module, [*examples]) | (nn.Module() as module, *examples) if all(
            isinstance(example, torch.Tensor) for example in examples
        ):
            return _from_module(module, path.stem, tuple(examples))
    raise InputError(
        f"`{name}()` in {path} returned a {type(result).__name__}. Return a torch.nn.Module, or "
        "that and an example input."
    )


def _from_timm(name: str, task: Task) -> Network:
    try:
        import timm
        from timm.data import ImageNetInfo, infer_imagenet_subset, resolve_model_data_config
    except (ImportError, RuntimeError) as error:  # a torchvision of another torch raises the latter
        raise UnavailableError(
            f"timm cannot be imported ({error}). In the toolkit's clone, run "
            "`pip install '.[timm]'`."
        ) from None
    head = {"num_classes": 0} if task == "embedding" else {}
    with users_code(f"Loading timm:{name}", "Check the name, and that its weights can be fetched."):
        module = timm.create_model(name, pretrained=True, exportable=True, **head)
    settings = resolve_model_data_config(module)
    labels: list[str] = []
    if task == "classification":
        labels = module.pretrained_cfg.get("label_names") or []
        if not labels and (subset := infer_imagenet_subset(module)):
            labels = ImageNetInfo(subset).label_descriptions()
    return Network(
        in_float32(module).eval(),
        name.rpartition("/")[2].partition(".")[0],
        input_names=("x",),
        shapes=(tuple(settings["input_size"]),),
        mean=tuple(settings["mean"]),
        std=tuple(settings["std"]),
        crop=min(settings["crop_pct"], 1),
        labels=[" ".join(str(label).split()) for label in labels],
        task=task,
    )
