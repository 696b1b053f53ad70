"""Small PyTorch modules, and their lowering by ExecuTorch's Arm back end."""

import torch
import torch.nn.functional as F
from executorch.backends.arm.quantizer import TOSAQuantizer, get_symmetric_quantization_config
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


class Function(nn.Module):
    """Calls `function` with the layers, and then the inputs."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


def inverted_residual():
    expand = nn.Conv2d(8, 24, 1), nn.BatchNorm2d(24), nn.ReLU6()
    mix = nn.Conv2d(24, 24, 3, padding=1, groups=24), nn.ReLU6(), nn.Conv2d(24, 8, 1)
    return Function(lambda body, x: x + body(x), nn.Sequential(*expand, *mix))


def squeeze_and_excite():
    gate = nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 4, 1), nn.ReLU(), nn.Conv2d(4, 8, 1), nn.Sigmoid()
    return Function(lambda gate, x: x * gate(x), nn.Sequential(*gate))


def attention():
    def attend(q, k, v, x):
        return torch.softmax(q(x) @ k(x).transpose(1, 2) * 0.25, -1) @ v(x)

    return Function(attend, *(nn.Linear(16, 16) for _ in range(3)))


PICTURE, SEQUENCE = (1, 8, 12, 12), (2, 6, 16)

# What makes each module, and its inputs' shapes.
MODULES = {
    "linear": (lambda: nn.Linear(16, 10), SEQUENCE),
    "perceptron": (lambda: nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 4)), (3, 16)),
    "conv1d": (lambda: nn.Conv1d(6, 4, 5, stride=2), SEQUENCE),
    "conv2d": (lambda: nn.Sequential(nn.Conv2d(8, 16, 3, 2, 1), nn.ReLU()), PICTURE),
    "conv3d": (lambda: nn.Conv3d(2, 3, 2), (1, 2, 4, 5, 6)),
    "dilated_conv": (lambda: nn.Conv2d(8, 4, 3, dilation=2), PICTURE),
    "grouped_conv": (lambda: nn.Conv2d(8, 4, 3, groups=2), PICTURE),
    "depthwise_conv": (lambda: nn.Conv2d(8, 16, 3, padding=1, groups=8), PICTURE),
    "transposed_conv": (lambda: nn.ConvTranspose2d(8, 4, 3, stride=2), PICTURE),
    "max_pool": (lambda: nn.MaxPool2d(3, 2, 1), PICTURE),
    "average_pool": (lambda: nn.AvgPool2d(3, 2), PICTURE),
    "mean": (lambda: Function(lambda x: x.mean(-1)), SEQUENCE),
    "layer_norm": (lambda: nn.LayerNorm(16), SEQUENCE),
    "softmax": (lambda: nn.Softmax(-1), SEQUENCE),
    "activations": (lambda: nn.Sequential(nn.Hardswish(), nn.Tanh(), nn.SiLU()), SEQUENCE),
    "bilinear": (lambda: nn.Upsample(scale_factor=2, mode="bilinear"), PICTURE),
    "nearest": (lambda: nn.Upsample(scale_factor=2), PICTURE),
    "pixel_shuffle": (lambda: nn.PixelShuffle(2), PICTURE),
    "pad_and_slice": (lambda: Function(lambda x: F.pad(x, (1, 2, 0, 1))[:, 2:7]), PICTURE),
    "concatenate": (lambda: Function(lambda a, b: torch.cat([a, b * b], 1)), SEQUENCE, (2, 3, 16)),
    "two_outputs": (lambda: Function(lambda a, b: (b - a, a.maximum(b))), SEQUENCE, (1, 1, 16)),
    "inverted_residual": (inverted_residual, PICTURE),
    "squeeze_and_excite": (squeeze_and_excite, PICTURE),
    "attention": (attention, SEQUENCE),
}


def lower(module, inputs, is_int8):
    """The lowered program, and the PyTorch module that it stands for."""
    spec = TosaCompileSpec("TOSA-1.0+INT" if is_int8 else "TOSA-1.0+FP")
    module = module.eval()
    if is_int8:
        quantizer = TOSAQuantizer(spec)
        quantizer.set_global(get_symmetric_quantization_config())
        observed = prepare_pt2e(torch.export.export(module, inputs).module(), quantizer)
        observed(*inputs)
        module = convert_pt2e(observed)
    exported = torch.export.export(module, inputs)
    return to_edge_transform_and_lower(exported, partitioner=[TOSAPartitioner(spec)]), module
