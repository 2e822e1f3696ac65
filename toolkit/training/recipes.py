"""Named sets of training settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Everything about a training run but its data, method and seed."""

    trunk: str
    dropout: float
    epochs: int
    batch_size: int  # photos a step; with `augment`, each is shown twice
    learning_rate: float  # AdamW's, at its peak
    weight_decay: float
    one_cycle: bool  # warm up, then anneal to zero; otherwise the rate is constant
    augment: bool  # train on two views of each photo, with the losses of `consistency`
    int8_share: float  # the last share of the epochs runs under `quantization.int8_arithmetic`


RECIPES = {
    "default": Recipe(
        trunk="contrast",
        dropout=0.0,
        epochs=30,
        batch_size=32,
        learning_rate=3e-3,
        weight_decay=0.05,
        one_cycle=True,
        augment=True,
        int8_share=0.15,
    ),
    "paper": Recipe(
        trunk="resnet16",
        dropout=0.1,
        epochs=400,
        batch_size=16,
        learning_rate=1e-4,
        weight_decay=0.0,
        one_cycle=False,
        augment=False,
        int8_share=0.0,
    ),
}
