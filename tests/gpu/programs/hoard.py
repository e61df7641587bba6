"""Keeps a tensor from each step, and needs a large one for a moment."""

import torch

MIB = 1 << 20


def train():
    state, history = torch.zeros(MIB, device="cuda"), []
    for step in range(40):
        state += 1
        history.append(torch.ones(4 * MIB, device="cuda"))  # top: leak
        if step == 30:
            torch.ones(512 * MIB, device="cuda").sum().item()  # top: peak
            torch.cuda.empty_cache()
        state[0].item()


train()
