"""What every classifier's converter provides."""

from abc import ABC, abstractmethod

from harcore.classifiers.ranges import Ranges
from harcore.data.labels import LabelTable
from harcore.features.affine import Affine
from harcore.pipeline.encoding import Sections
from harcore.pipeline.sections import Precision
from harcore.pipeline.source_estimator import SourceEstimator


class Converter(ABC):
    """Attributes:
    affine: Takes a row to the space in which the classifier's parameters, and any ranges, are.
    """

    affine: Affine
    labels: LabelTable
    origin: SourceEstimator

    @abstractmethod
    def in_floats(self) -> Sections:
        """The affine stage and the classifier."""

    @abstractmethod
    def in_integers(self, precision: Precision, ranges: Ranges) -> Sections:
        """The same, with integers that cover these ranges."""
