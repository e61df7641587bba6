"""Serves requests from a CUDA graph. Each marked line launches a kernel that no other line does."""

import torch


class Scorer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.project = torch.nn.Linear(1024, 1024, bias=False)

    def forward(self, features):
        hidden = self.project(features)  # top: aten::linear
        hidden = torch.sigmoid(hidden)  # top: aten::sigmoid
        return torch.cumsum(hidden, dim=1)  # top: aten::cumsum


@torch.no_grad()
def serve():
    scorer, features = Scorer().cuda(), torch.rand(256, 1024, device="cuda")
    scorer(features)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        scores = scorer(features)
    for _ in range(100):
        graph.replay()  # top: replay
        scores[0, -1].item()


serve()
