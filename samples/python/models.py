"""The network that the PyTorch samples train or run."""

import torch


def perceptron(width: int, layers: int) -> torch.nn.Module:
    torch.manual_seed(0)
    model = torch.nn.Sequential()
    for _ in range(layers):
        model.extend([torch.nn.Linear(width, width), torch.nn.ReLU()])
    return model.cuda()


class Trainer:
    """Teaches a perceptron to give back its input."""

    def __init__(self, width: int, layers: int) -> None:
        self.model = perceptron(width, layers)

    def step(self, batch: torch.Tensor) -> torch.Tensor:
        self.model.zero_grad()
        loss = torch.nn.functional.mse_loss(self.model(batch), batch)
        loss.backward()
        with torch.no_grad():
            for weights in self.model.parameters():
                weights.add_(weights.grad, alpha=-0.01)
        return loss.detach()
