"""The networks as scikit-learn estimators. Their defaults are their papers' chosen settings."""

import json
import math
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from harcore._base.arguments import one_of, seed_from, thread_count, whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.data.channels import Layout
from harcore.data.labels import LabelTable, as_labels
from harcore.deep.network import Network, as_windows, finite

if TYPE_CHECKING:
    from torch import nn

_MOST = 2**20


@dataclass(eq=False, repr=False, kw_only=True)
class WindowClassifier(ClassifierMixin, BaseEstimator):
    """What the networks share. Each standardises its channels, and ends in two dense layers.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        network_: The trained ONNX `Network`, which makes the predictions.
        n_parameters_: The trainable parameters.
        loss_curve_: The mean cross-entropy in each epoch.
    """

    #: Its name in a comparison, and among the papers' grids.
    family: ClassVar[str]

    epochs: int = 10
    batch_size: int = 128
    optimizer: str = "rmsprop"
    learning_rate: float = 1e-3
    device: str = "auto"
    n_jobs: int | None = 1
    random_state: Any = 0

    def fit(self, X: Any, y: Any, layout: Layout | None = None) -> Self:
        """Trains the network from scratch.

        Args:
            X: Raw windows of shape (windows, samples, channels), such as `recordings.windows().X`.
            y: Each window's label.
            layout: The channels, units and rate, such as `recordings.layout`, to keep in the file.

        Returns:
            This estimator.

        Raises:
            ValueError: If a parameter is invalid, the windows are too short or hold NaN, there is
                only one class, or training diverges.
            ModuleNotFoundError: If the "deep" extra is not installed.
        """
        require("torch", "onnx", "onnxruntime")
        from harcore.deep.descent import OPTIMIZERS, GradientDescent, chosen_device
        from harcore.deep.graph import to_onnx

        windows = finite(as_windows(X))
        labels = as_labels(y, len(windows))
        table = LabelTable.empty().including(labels)
        if len(table) < 2:
            raise ValueError(f"y must have at least two classes, but it has {table.items}.")
        if layout is not None and len(layout.channels) != windows.shape[2]:
            raise ValueError(
                f"layout names {len(layout.channels)} channels, but X has {windows.shape[2]}."
            )
        descent = GradientDescent(
            whole_number("epochs", self.epochs, 1, _MOST),
            whole_number("batch_size", self.batch_size, 1, _MOST),
            one_of("optimizer", self.optimizer, OPTIMIZERS),
            _real("learning_rate", self.learning_rate),
            _real("l2", getattr(self, "l2", 0)),
            seed_from(self.random_state),
            chosen_device(self.device),
            thread_count(self.n_jobs),
        )
        shape = windows.shape[1], windows.shape[2]
        module = self._untrained(shape, len(table))
        losses = descent.run(module, windows, table.classes.searchsorted(labels))
        count = sum(values.numel() for values in module.parameters() if values.requires_grad)
        metadata = {
            "labels": table.to_json(),
            "n_parameters": count,
            "signal": layout and layout.to_json(),
        }
        image = to_onnx(module, shape, len(table), json.dumps(metadata))
        self.network_ = Network(image, self.n_jobs)
        self.classes_, self.n_parameters_, self.loss_curve_ = table.classes, count, losses
        # As arrays, so that a pickled estimator opens without torch.
        self._weights = {name: values.numpy() for name, values in module.state_dict().items()}
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels raw windows.

        Args:
            X: Windows of shape (windows, samples, channels), like those that it was fitted to.

        Returns:
            A label for each window.

        Raises:
            ValueError: If the windows have another shape, or hold NaN or infinity.
            NotFittedError: If `fit` has not been called.
        """
        return self._fitted().predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Gives each class's probability.

        Args:
            X: Windows of shape (windows, samples, channels), like those that it was fitted to.

        Returns:
            A row for each window, with a column for each of `classes_`.

        Raises:
            ValueError: If the windows have another shape, or hold NaN or infinity.
            NotFittedError: If `fit` has not been called.
        """
        return self._fitted().predict_proba(X)

    def save(self, path: PathLike) -> None:
        """Writes an ONNX file, which `harcore.deep.load` or any ONNX runtime opens.

        Args:
            path: Where to write. A file that is there is replaced whole, or not at all.

        Raises:
            OSError: If the file cannot be written.
            NotFittedError: If `fit` has not been called.
        """
        self._fitted().save(path)

    def to_torch(self) -> "nn.Sequential":
        """Returns a copy as a torch module in evaluation mode, from windows to logits.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        require("torch")
        import torch

        module = self._untrained(self._fitted().window_shape, len(self.classes_))
        module.load_state_dict({name: torch.tensor(v) for name, v in self._weights.items()})
        return module.eval()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _fitted(self) -> Network:
        check_is_fitted(self)
        return self.network_

    def _untrained(self, shape: tuple[int, int], classes: int) -> "nn.Sequential":
        import torch

        dense = whole_number("dense_units", self.dense_units, 1, _MOST)
        # On the meta device no initial weights are drawn, so torch's global generator is untouched.
        with torch.device("meta"):
            return self._layers(shape, dense, classes).to_empty(device="cpu")

    def _layers(self, shape: tuple[int, int], dense: int, classes: int) -> "nn.Sequential":
        raise NotImplementedError

    def _counts(self, name: str, layers: int) -> list[int]:
        return [whole_number(name, value, 1, _MOST) for value in self._per_layer(name, layers)]

    def _dropouts(self, layers: int) -> list[float]:
        return [_real("dropout", value, below=1) for value in self._per_layer("dropout", layers)]

    def _per_layer(self, name: str, layers: int) -> list[Any]:
        given = getattr(self, name)
        values = list(given) if np.ndim(given) == 1 else [given] * layers
        if len(values) != layers:
            raise ValueError(f"{name} must be one number, or one for each of {layers} layers.")
        return values


@dataclass(eq=False, repr=False)
class CNN(WindowClassifier):
    """Two blocks of convolution, dropout and max pooling.

    Args:
        filters: The convolutions' output channels. This and the next three are each one number, or
            one for each block.
        kernel_size: The samples that a filter spans.
        dropout: The share of a block's outputs that training drops.
        pool_size: The samples that are pooled into one.
        dense_units: The width of the first dense layer.
        l2: The factor on that layer's squared weights, in the loss.
        epochs: Passes over the training windows.
        batch_size: The most windows in one step of the optimiser.
        optimizer: "rmsprop", "adam" or "sgd".
        learning_rate: The optimiser's step size.
        device: Where torch trains: "auto" takes a GPU if there is one.
        n_jobs: CPU threads; -1 is every core.
        random_state: Seeds the weights, the dropout and the order of the windows.

    Examples:
        >>> import harcore
        >>> windows = harcore.datasets.load_watch().select(subjects=[1]).windows(64)
        >>> network = CNN(filters=4, dense_units=8, epochs=1).fit(windows.X, windows.y)
        >>> network.predict_proba(windows.X[:2]).shape
        (2, 7)
    """

    family = "cnn"

    filters: int | tuple[int, int] = (64, 128)
    kernel_size: int | tuple[int, int] = (9, 9)
    dropout: float | tuple[float, float] = (0.2, 0.2)
    pool_size: int | tuple[int, int] = (2, 2)
    dense_units: int = 128
    l2: float = field(default=0.0, kw_only=True)

    def _layers(self, shape: tuple[int, int], dense: int, classes: int) -> "nn.Sequential":
        from harcore.deep.architectures import convolutional

        filters, kernels = self._counts("filters", 2), self._counts("kernel_size", 2)
        blocks = zip(filters, kernels, self._dropouts(2), self._counts("pool_size", 2), strict=True)
        return convolutional(*shape, list(blocks), dense, classes)


class _Recurrent(WindowClassifier):
    _depth: ClassVar[int]

    def _layers(self, shape: tuple[int, int], dense: int, classes: int) -> "nn.Sequential":
        from harcore.deep.architectures import recurrent

        blocks = zip(self._counts("units", self._depth), self._dropouts(self._depth), strict=True)
        return recurrent(shape[1], list(blocks), getattr(self, "batch_norm", False), dense, classes)


@dataclass(eq=False, repr=False)
class LSTM(_Recurrent):
    """Two LSTM layers, each followed by dropout.

    Args:
        units: The width of the LSTM layers: one number, or one for each.
        dropout: The share of each layer's outputs that training drops: one number, or one for each.
        dense_units: The width of the first dense layer.
        epochs: Passes over the training windows.
        batch_size: The most windows in one step of the optimiser.
        optimizer: "rmsprop", "adam" or "sgd".
        learning_rate: The optimiser's step size.
        device: Where torch trains: "auto" takes a GPU if there is one.
        n_jobs: CPU threads; -1 is every core.
        random_state: Seeds the weights, the dropout and the order of the windows.
    """

    family, _depth = "lstm", 2

    units: int | tuple[int, int] = (128, 128)
    dropout: float | tuple[float, float] = (0.0, 0.2)
    dense_units: int = 128


@dataclass(eq=False, repr=False)
class DeepLSTM(_Recurrent):
    """Three LSTM layers, each followed by dropout and batch normalisation (El Ghazi and Aknin).

    Args:
        units: The width of the LSTM layers: one number, or one for each.
        dropout: The share of each layer's outputs that training drops: one number, or one for each.
        dense_units: The width of the first dense layer.
        batch_norm: Whether to have the batch normalisation.
        epochs: Passes over the training windows.
        batch_size: The most windows in one step of the optimiser.
        optimizer: "rmsprop", "adam" or "sgd".
        learning_rate: The optimiser's step size.
        device: Where torch trains: "auto" takes a GPU if there is one.
        n_jobs: CPU threads; -1 is every core.
        random_state: Seeds the weights, the dropout and the order of the windows.
    """

    family, _depth = "deep-lstm", 3

    units: int | tuple[int, int, int] = 64
    dropout: float | tuple[float, float, float] = 0.1
    dense_units: int = 96
    _: KW_ONLY
    batch_norm: bool = True
    epochs: int = 50
    optimizer: str = "adam"


def _real(name: str, value: object, below: float = math.inf) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        limit = "" if below == math.inf else f" and below {below:g}"
        raise ValueError(f"{name} must be a number, at least 0{limit}, not {value!r}.")
    return float(value)
