"""Trains a stack of layers by gradient descent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from harcore.deep.layers import Dropout, Standardise, initialise

#: With Keras's constants, which both papers used.
OPTIMIZERS: dict[str, Any] = {
    "adam": partial(torch.optim.Adam, eps=1e-7),
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9, eps=1e-7),
    "sgd": torch.optim.SGD,
}


@dataclass(frozen=True)
class GradientDescent:
    """The settings of one training run, already checked."""

    epochs: int
    batch_size: int
    optimizer: str
    learning_rate: float
    #: The factor on the first dense layer's squared weights, in the loss.
    l2: float
    seed: int
    device: torch.device
    threads: int

    def run(
        self, network: nn.Sequential, X: NDArray[np.float32], codes: NDArray[Any]
    ) -> list[float]:
        """Trains the network from scratch, and leaves it on the CPU. Returns each epoch's loss."""
        with _cpu_settings(self.threads):
            order = torch.Generator().manual_seed(self.seed)
            self._prepare(network, X, order)
            # torch wants writable memory. Windows go to a GPU a batch at a time, so any number fit.
            windows = torch.from_numpy(X if X.flags.writeable else X.copy())
            labels = torch.tensor(codes, dtype=torch.int64)
            trained = [values for values in network.parameters() if values.requires_grad]
            optimizer = OPTIMIZERS[self.optimizer](trained, lr=self.learning_rate)
            dense = next(layer for layer in network if isinstance(layer, nn.Linear))
            # Batches of even size: a last one of a single window could not be normalised.
            batches = min(-(-len(X) // self.batch_size), len(X) // 2)
            losses = []
            for epoch in range(1, self.epochs + 1):
                total = torch.zeros((), device=self.device)
                for batch in torch.randperm(len(X), generator=order).tensor_split(batches):
                    scores = network(windows[batch].to(self.device))
                    loss = nn.functional.cross_entropy(scores, labels[batch].to(self.device))
                    total += loss.detach()
                    if self.l2:
                        loss = loss + self.l2 * dense.weight.square().sum()
                    optimizer.zero_grad()
                    loss.backward()  # type: ignore[no-untyped-call]
                    optimizer.step()
                losses.append(float(total) / batches)
                if not all(values.isfinite().all() for values in (total, *trained)):
                    raise ValueError(
                        f"Training diverged in epoch {epoch}. Lower learning_rate from "
                        f"{self.learning_rate:g}."
                    )
        network.cpu().eval()
        return losses

    def _prepare(
        self, network: nn.Sequential, X: NDArray[np.float32], generator: torch.Generator
    ) -> None:
        initialise(network, generator)
        noise = torch.Generator(self.device).manual_seed(self.seed ^ 0x9E3779B9)
        for layer in network:
            if isinstance(layer, Dropout):
                layer.generator = noise
            elif isinstance(layer, Standardise):
                channels = [X[:, :, channel] for channel in range(X.shape[2])]
                mean = np.array([values.mean(dtype=np.float64) for values in channels])
                spread = np.array([values.std(dtype=np.float64) for values in channels])
                # Stretching a channel that varies only by rounding would make a signal of noise.
                varies = spread > np.maximum(np.abs(mean) * 2.0**-22, 1e-30)
                layer.mean.copy_(torch.from_numpy(mean))
                layer.scale.copy_(torch.from_numpy(1 / np.where(varies, spread, 1)))
        network.to(self.device).train()


def chosen_device(name: str) -> torch.device:
    """For "auto", a GPU if there is one. Raises ValueError if torch cannot use the device."""
    if name == "auto":
        on_apple = torch.backends.mps.is_available()
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if on_apple else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise ValueError(f'torch cannot use the device {name!r} ({error}). Try "auto".') from None


@contextmanager
def _cpu_settings(threads: int) -> Iterator[None]:
    """An LSTM's fading gradients become subnormal numbers, which are slow unless flushed."""
    before, flushing = torch.get_num_threads(), bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)
        torch.set_num_threads(before)
