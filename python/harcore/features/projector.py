"""The projection as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from harcore import _core
from harcore._base.arguments import whole_number
from harcore.features.projection import DEFAULT_COMPONENTS, fit_projection

_FLOATS = [np.float64, np.float32]


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Standardises rows and projects them onto the directions that tell their classes apart.

    Unlike linear discriminant analysis, it is not limited to one dimension fewer than there are
    classes, so it leaves room for a new wearer and new activities.

    Args:
        n_components: The dimensions to keep, or fewer if fewer features vary.

    Examples:
        >>> X, y = [[0, 1, 5], [1, 0, 5], [7, 8, 5], [8, 6, 5]], [0, 0, 1, 1]
        >>> Projection(n_components=1).fit(X, y).transform(X).shape
        (4, 1)
    """

    def __init__(self, n_components: int = DEFAULT_COMPONENTS) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        """Finds the directions.

        Args:
            X: Rows of shape (rows, features).
            y: Their labels: text or whole numbers.

        Returns:
            The transformer.

        Raises:
            ValueError: A row or a label is not valid.
        """
        count = whole_number("n_components", self.n_components, 1, _core.MAX_FEATURES)
        rows, labels = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(labels)
        whole_number("The number of features", rows.shape[1], 1, _core.MAX_FEATURES)
        self.affine_ = fit_projection(rows, labels, count, impute=False)
        self.n_components_ = self._n_features_out = self.affine_.outputs
        return self

    def transform(self, X: Any) -> NDArray[np.floating[Any]]:
        """Projects rows.

        Args:
            X: Rows of shape (rows, features).

        Returns:
            Their `n_components_` coordinates.

        Raises:
            NotFittedError: It is not fitted.
            ValueError: The shape is wrong, or a value is not finite.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=_FLOATS)
        projected: NDArray[np.floating[Any]] = self.affine_.apply(rows).astype(rows.dtype)
        return projected

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
