"""Converts PyTorch models to Circle with tico. Runs in the environment `pytorch`.

convert_pytorch.py NAME FOLDER writes model.circle, input-<k>.npy and expected-<k>.npy.
"""

import sys
from pathlib import Path

import numpy as np
import tico
import torch


def resnet18():
    import timm

    return timm.create_model("resnet18.a1_in1k", pretrained=True), (torch.randn(1, 3, 224, 224),)


def minilm():
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert = AutoModel.from_pretrained(name, attn_implementation="eager")

        def forward(self, input_ids, attention_mask):
            return self.bert(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state

    tokens = AutoTokenizer.from_pretrained(name)(
        "A tenon joins two pieces of wood exactly.",
        padding="max_length",
        max_length=32,
        return_tensors="pt",
    )
    return Encoder(), (tokens["input_ids"], tokens["attention_mask"])


def convert(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model, inputs = {"resnet18": resnet18, "minilm": minilm}[name]()
    folder.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        np.save(folder / "expected-0.npy", model.eval()(*inputs).numpy())
    for index, tensor in enumerate(inputs):
        np.save(folder / f"input-{index}.npy", tensor.numpy())
    tico.convert(model, inputs).save(str(folder / "partial.circle"))
    (folder / "partial.circle").rename(folder / "model.circle")


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
