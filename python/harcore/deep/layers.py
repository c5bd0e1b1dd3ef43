"""The torch layers that the networks are stacked from. Each starts as it would in Keras."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Takes (windows, samples, channels), and gives each channel zero mean and unit variance."""

    mean: Tensor
    scale: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) * self.scale


class Permute(nn.Module):
    """Puts the axes in the order that the next layer takes."""

    def __init__(self, *order: int) -> None:
        super().__init__()
        self.order = order

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(self.order)


class Recurrent(nn.Module):
    """An LSTM on (samples, windows, channels). It gives every step's output, or only the last."""

    def __init__(self, inputs: int, units: int, *, last_only: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units)
        self.last_only = last_only
        # torch adds two biases to each gate, and one does the same job.
        self.lstm.get_parameter("bias_hh_l0").requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        outputs: Tensor = self.lstm(x)[0]
        return outputs[-1] if self.last_only else outputs


class BatchNorm(nn.BatchNorm1d):
    """Normalises the last axis, over windows and samples alike."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.reshape(-1, self.num_features)).view(input.shape)


class Dropout(nn.Module):
    """Draws from its own generator, so that fits in different threads stay repeatable."""

    generator: torch.Generator | None = None

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return x
        if x.is_cpu:
            # Drawing is slow on a CPU, so each 64-bit number decides four values.
            words = torch.empty(-(-x.numel() // 4), dtype=torch.int64)
            draws = words.random_(-(2**63), None, generator=self.generator).view(torch.int16)
            kept = draws[: x.numel()].view(x.shape) >= int(self.rate * 2**16) - 2**15
        else:
            kept = torch.rand(x.shape, generator=self.generator, device=x.device) >= self.rate
        return x * kept.to(x.dtype).div_(1 - self.rate)


@torch.no_grad()
def initialise(network: nn.Module, generator: torch.Generator) -> None:
    """Glorot weights, orthogonal recurrent weights, and zero biases with the forget gates open."""
    for module in network.modules():
        if isinstance(module, BatchNorm):
            module.reset_parameters()
            continue
        for name, values in module.named_parameters(recurse=False):
            if name.startswith("weight_hh"):
                nn.init.orthogonal_(values, generator=generator)
            elif name.startswith("weight"):
                nn.init.xavier_uniform_(values, generator=generator)
            else:
                values.zero_()
                if name.startswith("bias_ih"):
                    values.view(4, -1)[1] = 1
