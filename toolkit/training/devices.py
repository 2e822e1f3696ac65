"""Where training runs: CUDA, Apple MPS or the CPU, in one process or several."""

import os
from datetime import timedelta

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import is_bf16_available

from toolkit_export.base.console import say

# The other processes wait while the first one aligns every photo.
LONGEST_WAIT = timedelta(hours=12)


def start_accelerator() -> Accelerator:
    """The best device here, with mixed precision on a GPU unless the launcher says otherwise."""
    gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    automatic = ("bf16" if _has_bfloat16() else "fp16") if gpu else "no"
    return Accelerator(
        cpu=not gpu,
        mixed_precision=os.environ.get("ACCELERATE_MIXED_PRECISION", automatic),
        kwargs_handlers=[InitProcessGroupKwargs(timeout=LONGEST_WAIT)],
    )


def _has_bfloat16() -> bool:
    """In hardware: GPUs before Ampere only emulate it, more slowly than they run float16."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(is_bf16_available())


def describe(accelerator: Accelerator) -> str:
    precision = "float32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
    processes = f", {accelerator.num_processes} processes" if accelerator.num_processes > 1 else ""
    return f"{accelerator.device.type} ({precision}{processes})"


def announce(text: str) -> None:
    """Say something once, however many processes train."""
    if start_accelerator().is_main_process:
        say(text)
