"""The PyTorch models from Hugging Face, each with an input."""

import functools
from typing import Any

import torch

from ..models import HUB

TOKENS = 128


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, inner: Any):
        super().__init__()
        self.inner = inner

    def forward(self, tensor: Any) -> Any:
        return self.inner(tensor, return_dict=False)[0]


@functools.lru_cache(maxsize=1)
def load(name: str) -> tuple[Any, Any]:
    source = HUB[name]
    torch.manual_seed(0)
    picture = torch.randn(1, 3, 224, 224)
    if source.startswith("timm/"):
        import timm

        return timm.create_model(source.removeprefix("timm/"), pretrained=True).eval(), picture

    import transformers

    if source.startswith("sentence-transformers/"):
        encoder = transformers.AutoModel.from_pretrained(source, attn_implementation="eager")
        tokens = torch.randint(1000, encoder.config.vocab_size, (1, TOKENS), dtype=torch.int32)
        return FirstOutput(encoder).eval(), tokens
    classifier = transformers.AutoModelForImageClassification.from_pretrained(
        source, attn_implementation="eager"
    )
    return FirstOutput(classifier).eval(), picture
