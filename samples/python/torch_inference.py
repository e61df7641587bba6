"""ResNet-20 classifies one small image at a time, eagerly. Python and the launches take longer than
the kernels. The fixed form replays a CUDA graph."""

import torch
from sample import Sample, main
from torch import nn


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


def residual(inputs: int, outputs: int) -> nn.ModuleList:
    """A block's two paths. One that doubles the channels halves the image."""
    stride = outputs // inputs
    body = nn.Sequential(
        convolution(inputs, outputs, 3, stride), nn.ReLU(), convolution(outputs, outputs, 3)
    )
    shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)
    return nn.ModuleList([body, shortcut])


def resnet() -> nn.ModuleList:
    torch.manual_seed(0)
    widths = [16] * 4 + [32] * 3 + [64] * 3
    stem = nn.Sequential(convolution(3, 16, 3), nn.ReLU())
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10))
    return nn.ModuleList([stem, *map(residual, widths, widths[1:]), head]).eval().cuda()


@torch.no_grad()
def classify(sample: Sample) -> list[float]:
    stem, *blocks, head = resnet()
    image = torch.rand(1, 3, 32, 32, device="cuda")

    def forward() -> torch.Tensor:
        features = stem(image)  # expect: launch-bound
        for body, shortcut in blocks:
            features = torch.relu(body(features) + shortcut(features))  # expect: launch-bound
        return head(features)  # expect: launch-bound

    scores = forward()
    if sample.fixed:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            scores = forward()
    for _ in sample.steps(150, torch.cuda.synchronize):
        if sample.fixed:
            graph.replay()
        else:
            scores = forward()
    return list(scores[0].tolist())


if __name__ == "__main__":
    main(classify)
