"""ResNet-18 in torch, under timm's names for its weights. timm itself would bring in torchvision."""

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d, relu
from torch.nn.utils import fuse_conv_bn_eval

from hdedge.data.factor.images import EXTRA
from hdedge.errors import InputError, TargetError
from hdedge.model.factor.backbone import MEAN, SPREAD, WIDTHS, Layer, block_strides
from hdedge.model.stage import Array

WEIGHTS = "timm/resnet18.a1_in1k"


def pretrained_weights() -> dict[str, Tensor]:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise InputError(EXTRA) from None
    try:
        return safetensors.torch.load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
    except OSError as error:
        raise TargetError(f"cannot fetch {WEIGHTS} from the Hugging Face Hub: {error}") from None


def as_stored(values: Tensor) -> Array:
    return values.detach().half().contiguous().cpu().numpy()


def as_layer(weights: Tensor, bias: Tensor) -> Layer:
    return Layer(as_stored(weights), as_stored(bias))


def _convolution(before: int, width: int, size: int, stride: int) -> tuple[nn.Conv2d, nn.BatchNorm2d]:
    return nn.Conv2d(before, width, size, stride, size // 2, bias=False), nn.BatchNorm2d(width)


class _Block(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(before, width, 3, stride)
        self.conv2, self.bn2 = _convolution(width, width, 3, 1)
        self.downsample = nn.Sequential(*_convolution(before, width, 1, stride) if width > before else ())

    def forward(self, maps: Tensor) -> Tensor:
        return relu(self.bn2(self.conv2(relu(self.bn1(self.conv1(maps))))) + self.downsample(maps))


class ResNet(nn.Module):
    """From pixels of 0 to 255, rows by height by width by RGB, to the last feature map."""

    mean: Tensor
    spread: Tensor

    def __init__(self, side: int, stride: int) -> None:
        super().__init__()
        self.side = side
        self.conv1, self.bn1 = _convolution(3, WIDTHS[0], 7, 2)
        blocks = [
            _Block(*shape) for shape in zip((WIDTHS[0], *WIDTHS), WIDTHS, block_strides(stride), strict=False)
        ]
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(*blocks[n : n + 2]) for n in range(0, 8, 2)
        )
        self.load_state_dict(
            {name: one for name, one in pretrained_weights().items() if not name.startswith("fc.")}
        )
        self.register_buffer("mean", torch.tensor(MEAN), persistent=False)
        self.register_buffer("spread", torch.tensor(SPREAD), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        maps = ((pixels - self.mean) / self.spread).permute(0, 3, 1, 2)
        maps = interpolate(maps, (self.side, self.side), mode="bilinear")
        maps = max_pool2d(relu(self.bn1(self.conv1(maps))), 3, 2, 1)
        return self.layer4(self.layer3(self.layer2(self.layer1(maps))))

    def layers(self) -> tuple[Layer, ...]:
        self.eval()
        convolutions = [one for one in self.modules() if isinstance(one, nn.Conv2d)]
        norms = [one for one in self.modules() if isinstance(one, nn.BatchNorm2d)]
        fused = (fuse_conv_bn_eval(*pair) for pair in zip(convolutions, norms, strict=True))
        return tuple(as_layer(*convolution.parameters()) for convolution in fused)
