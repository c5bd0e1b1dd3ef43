"""A trained network as an ONNX file, which onnxruntime runs."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import thread_count
from harcore._base.extras import require
from harcore._base.files import PathLike, write_atomically
from harcore.data.arrays import as_floats, narrowed
from harcore.data.channels import Layout
from harcore.data.labels import LabelTable
from harcore.data.window_stack import WindowStack
from harcore.pipeline.image import ModelFileError

INPUT, OUTPUT, METADATA = "windows", "probabilities", "harcore"

#: Windows to a call, which bounds the memory that the layers' outputs take.
_BATCH = 128


class Network:
    """Labels raw windows. Get one from `load`, or from a fitted estimator's `network_`.

    Args:
        image: The contents of an ONNX file that harcore wrote.
        n_jobs: Threads for prediction; -1 is every core.
        source: What an error message calls the file.

    Raises:
        ModelFileError: If `image` is damaged, or harcore did not write it.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        window_shape: The samples and channels of one window.
        layout: The channels, units and rate of the training data, if `fit` was told them.
        n_parameters: The values that training set.
        nbytes: The size of its file.
    """

    def __init__(self, image: bytes, n_jobs: int | None = 1, source: str = "This image") -> None:
        require("onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count(n_jobs)
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                image, options, ["CPUExecutionProvider"], enable_fallback=0
            )
            metadata = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA])
            self.classes_ = LabelTable.from_json(metadata["labels"]).array
            self.n_parameters: int = metadata["n_parameters"]
            _, size, channels = self._session.get_inputs()[0].shape
            self.layout = metadata["signal"] and Layout.from_json(channels, metadata["signal"])
        # onnxruntime's errors have no common base.
        except Exception as error:
            raise ModelFileError(
                f"{source} cannot be loaded: it is not a whole network that harcore.deep saved. "
                "Open a .harcore file with harcore.load."
            ) from error
        self.window_shape: tuple[int, int] = (size, channels)
        self.nbytes = len(image)
        self._image, self._n_jobs = image, n_jobs

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Gives each class's probability.

        Args:
            X: Windows of shape (windows, samples, channels), like those that it was fitted to.

        Returns:
            A row for each window, with a column for each of `classes_`.

        Raises:
            ValueError: If the windows have another shape, or hold NaN or infinity.
        """
        windows = as_windows(X)
        if windows.shape[1:] != self.window_shape:
            raise ValueError(
                f"X has windows of {windows.shape[1]} samples and {windows.shape[2]} channels, but "
                f"the network takes {self.window_shape[0]} and {self.window_shape[1]}."
            )
        result = np.empty((len(windows), len(self.classes_)), dtype=np.float32)
        for first in range(0, len(windows), _BATCH):
            batch = finite(windows[first : first + _BATCH], first)
            result[first : first + _BATCH] = self._session.run(None, {INPUT: batch})[0]
        return result

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels raw windows.

        Args:
            X: Windows of shape (windows, samples, channels), like those that it was fitted to.

        Returns:
            A label for each window.

        Raises:
            ValueError: If the windows have another shape, or hold NaN or infinity.
        """
        labels: NDArray[Any] = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels

    def predict_one(self, window: Any) -> Any:
        """Labels one raw window.

        Args:
            window: Samples in the shape `window_shape`.

        Returns:
            Its label.

        Raises:
            ValueError: If the window has another shape, or holds NaN or infinity.
        """
        return self.predict(as_floats(window, "window")[None]).tolist()[0]

    def to_bytes(self) -> bytes:
        """Returns the contents of its ONNX file."""
        return self._image

    def save(self, path: PathLike) -> None:
        """Writes an ONNX file, which `harcore.deep.load` or any ONNX runtime opens.

        Args:
            path: Where to write. A file that is there is replaced whole, or not at all.

        Raises:
            OSError: If the file cannot be written.
        """
        write_atomically(path, self._image)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self._image, self._n_jobs)

    def __repr__(self) -> str:
        size, channels = self.window_shape
        return (
            f"Network({size} x {channels} windows, {self.n_parameters:,} parameters, "
            f"{len(self.classes_)} classes)"
        )


def load(path: PathLike, *, n_jobs: int | None = 1) -> Network:
    """Opens a saved network. It needs onnxruntime, and not torch.

    Args:
        path: An ONNX file that a network's `save` or `compare` wrote.
        n_jobs: Threads for prediction; -1 is every core.

    Returns:
        The network, ready to predict.

    Raises:
        ModelFileError: If the file is damaged, or harcore did not write it.
        OSError: If it cannot be read.
    """
    return Network(Path(path).read_bytes(), n_jobs, str(path))


def as_windows(X: Any) -> NDArray[Any] | WindowStack:
    """Raises ValueError unless `X` is 3-D. Windows that are views of recordings stay so."""
    windows = X if isinstance(X, WindowStack) else as_floats(X, "X")
    if windows.ndim != 3 or 0 in windows.shape[1:]:
        raise ValueError(
            f"X must be 3-D (windows, samples, channels), not {windows.shape}. A network takes "
            "raw windows, such as recordings.windows().X, and not rows of features."
        )
    return windows


def finite(windows: NDArray[Any] | WindowStack, first: int = 0) -> NDArray[np.float32]:
    """The windows as float32. A ValueError names one that is not finite, counting from `first`."""
    values = narrowed(np.asarray(windows))
    if not np.isfinite(values).all():
        window, sample, channel = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"Window {first + window} has NaN or infinity at sample {sample}, channel {channel}. "
            "Interpolate it, or leave the window out."
        )
    return values
