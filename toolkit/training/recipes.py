"""Named sets of training settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Everything about a training run but its data, method and seed."""

    trunk: str = "evidence"
    dropout: float = 0.0
    least_sigma: float = 0.9
    epochs: int = 30
    batch_size: int = 32  # labelled photos a step
    learning_rate: float = 3e-3  # AdamW's, at its peak
    weight_decay: float = 0.05
    one_cycle: bool = True  # warm up, then anneal to zero; otherwise the rate is constant
    augment: bool = True  # show each photo in a new pose, light and camera every time
    int8_share: float = 0.15  # this last share of the epochs runs under `int8_arithmetic`


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        trunk="resnet16",
        dropout=0.1,
        least_sigma=0.0,
        epochs=400,
        batch_size=16,
        learning_rate=1e-4,
        weight_decay=0.0,
        one_cycle=False,
        augment=False,
        int8_share=0.0,
    ),
}
