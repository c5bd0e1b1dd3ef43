"""What every classifier's converter provides."""

from abc import ABC, abstractmethod

from harcore.classifiers.ranges import Ranges
from harcore.data.labels import LabelTable
from harcore.features.affine import Affine
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import Precision
from harcore.pipeline.source_estimator import SourceEstimator


class Converter(ABC):
    """Restates one fitted classifier as specs, in any precision.

    Attributes:
        affine: Takes a row to the space in which the classifier's parameters, and any ranges, are.
    """

    affine: Affine
    labels: LabelTable
    source: SourceEstimator

    @abstractmethod
    def in_floats(self) -> ModelSpec:
        """The affine stage and the classifier."""

    def for_trial(self) -> ModelSpec:
        """`in_floats` for brief use. It gives the same answers, and may be quicker to make."""
        return self.in_floats()

    @abstractmethod
    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        """The same, with integers that cover these ranges."""

    def share_lost_to_ties(self) -> float:
        """The share of labels that change because scikit-learn breaks ties in no stated order."""
        return 0.0
