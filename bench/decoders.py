"""Small decoders with a key-value cache, as both of PyTorch's exporters write them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

NAMES = ["ids", "mask", "k0", "v0", "k1", "v1"]
AXES = [{0: "B", 1: "T"}, {0: "B", 1: "S"}, *[{0: "B", 2: "P"}] * 4]


def export(family: str, traced: bool, path: Path) -> None:
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 64, "vocab_size": 100}
    grouped = {"num_key_value_heads": 2, "intermediate_size": 96} if family == "llama" else {}
    config = transformers.AutoConfig.for_model(family, **sizes, **grouped)

    class Step(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = transformers.AutoModelForCausalLM.from_config(config)

        def forward(self, ids: Any, mask: Any, k0: Any, v0: Any, k1: Any, v1: Any) -> tuple[Any, ...]:
            cache = transformers.DynamicCache()
            cache.update(k0, v0, 0)
            cache.update(k1, v1, 1)
            logits = self.model(input_ids=ids, attention_mask=mask, past_key_values=cache).logits
            return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    past = [torch.randn(2, grouped.get("num_key_value_heads", 4), 5, 16) for _ in range(4)]
    example = (torch.randint(100, (2, 3)), torch.ones(2, 8, dtype=torch.int64), *past)
    axes = {"dynamic_axes": dict(zip(NAMES, AXES, strict=True))} if traced else {"dynamic_shapes": AXES}
    torch.onnx.export(
        Step().eval(), example, path, input_names=NAMES, dynamo=not traced, verbose=False, **axes
    )


def export_decoders(folder: Path) -> Iterator[tuple[str, Path]]:
    """Files that are there already are kept."""
    folder.mkdir(exist_ok=True)
    for family in ("gpt2", "llama"):
        for exporter in ("traced", "dynamo"):
            path = folder / f"{family}_{exporter}.onnx"
            if not path.exists():
                export(family, exporter == "traced", path)
            yield f"{family}, {exporter}", path
