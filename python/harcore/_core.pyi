from collections.abc import Callable, Mapping, Sequence
from enum import EnumType, IntEnum
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Codes = NDArray[np.uint16]
_Fixed = NDArray[np.int32]
_Rows = NDArray[np.int64]
_Push = Callable[[object, int], NDArray[np.intp] | Literal[False] | None]
_Member = TypeVar("_Member")

MAGIC: bytes
FORMAT_VERSION: int
SECTION_ALIGNMENT: int
MAX_CAPACITY: int
MAX_CHANNELS: int
MAX_CLASSES: int
MAX_FEATURES: int
MAX_INTEGER_WINDOW: int
MAX_NEIGHBOURS: int
MAX_STEP: int
MAX_STORED_VALUES: int
MAX_WINDOW: int
MAX_PAIRED_CLASSES: int
MAX_SUPPORT_VECTORS: int
MAX_HISTORY: int
MAX_TABLES: int
MAX_PROJECTIONS: int
MAX_TREES: int
MAX_SPLITS: int
MAX_SHIFT: int
OCTAVES: int
SUMS_MAX_SHIFT: int
SUMS_FLAGS: dict[str, int]
SUMS_BITS: dict[str, float]
SHORTEST_FFT: int
RBF_FRACTION_BITS: int
RBF_BIAS_UNIT: int
NO_LABEL: int
UNKNOWN: int
LOG2_BITS: int
LARGEST_COST: int
LARGEST_NOVELTY: int
REJECTS_NOTHING: int
LEVEL_BITS: int
UNIT_GAIN: int
MOST_EVENT_WINDOWS: int
MAX_STORED_INTEGER: int
INNER_LIMIT: int
RBF_VECTOR_RADIUS: float
AFFINE_CENTRE_LOW: int
AFFINE_FILL: int
AFFINE_MATRIX: int
FEATURES_SCALE: int
FEATURES_OFFSET: int
FEATURES_FLAT_FLOOR: int
LARGEST_RESCALE_MULTIPLIER: int
LARGEST_RESCALE_SHIFT: int
HISTOGRAM_BINS: int
BURG_ORDER: int
FILTER_PLACES: int
OPERATIONS: dict[Op, Operation]
#: The name of each role that some stage has, by its number.
ROLES: dict[int, str]

class _MembersFromCore(EnumType):
    """The members come from a table in the core, so a new one needs no line here."""

    def __getattr__(cls: type[_Member], name: str) -> _Member: ...

class Section(IntEnum, metaclass=_MembersFromCore): ...  # type: ignore[misc]
class Op(IntEnum, metaclass=_MembersFromCore): ...  # type: ignore[misc]
class Operand(IntEnum, metaclass=_MembersFromCore): ...  # type: ignore[misc]

class Operation:
    """A row of the table in the core's features/operations.hpp."""

    @property
    def output(self) -> Operand: ...
    @property
    def inputs(self) -> list[Operand]: ...
    # How many the output takes; 0 for a series.
    @property
    def registers(self) -> int: ...
    @property
    def unit_factor(self) -> float: ...
    @property
    def unit_power(self) -> float: ...

class DeviceNeeds:
    # The stages and options to compile in.
    @property
    def parts(self) -> set[int]: ...
    # RAM, and the image's sections, for each role by its number.
    @property
    def memory_bytes(self) -> list[int]: ...
    @property
    def section_bytes(self) -> list[int]: ...
    # The largest saved state; 0 if there is none.
    @property
    def state_bytes(self) -> int: ...

class NumberType(IntEnum):
    FLOAT32 = 0
    INT16 = 1
    INT8 = 2

class Multiclass(IntEnum):
    HIGHEST = 0
    ONE_VS_ONE = 1
    ONE_VS_ONE_BREAKING_TIES = 2
    POSITIVE = 3

class Metric(IntEnum):
    EUCLIDEAN = 0
    MANHATTAN = 1

class Weights(IntEnum):
    UNIFORM = 0
    DISTANCE = 1
    PERSONAL = 2
    STEEP = 3

class TieRule(IntEnum):
    NEAREST_NEIGHBOUR = 0
    LOWEST_LABEL = 1

class Admission(IntEnum):
    ALWAYS = 0
    IF_WRONG = 1
    IF_WRONG_OR_COIN = 2
    ALWAYS_WITH_ADWIN = 3
    UNLESS_MERGED = 4
    SELF_ADJUSTING = 5

class Eviction(IntEnum):
    OLDEST = 0
    RANDOM_OF_CLASS = 1
    OLDEST_OF_CLASS = 2
    NEAREST = 3
    BY_CHANCE = 4
    FAIR_SHARE = 5

class UnexpectedClassError(Exception): ...

class Model:
    def __init__(
        self, sections: Mapping[Section, bytes | memoryview], classes: int, seed: int, /
    ) -> None: ...
    @property
    def isa(self) -> str: ...
    @property
    def features(self) -> int: ...
    @property
    def number_type(self) -> NumberType: ...
    @property
    def learns(self) -> bool: ...
    @property
    def window(self) -> tuple[int, int, int] | None: ...
    @property
    def size(self) -> int: ...
    @property
    def core_bytes(self) -> int: ...
    @property
    def host_bytes(self) -> int: ...
    def reserve_classes(self, count: int, /) -> None: ...
    def reset(self) -> None: ...
    def check_rows(self, rows: _Floats, /) -> None: ...
    @property
    def predict_one(self) -> Callable[[object], int | None]: ...
    @property
    def learn_one(self) -> Callable[[object, int], bool]: ...
    @property
    def push(self) -> _Push: ...
    @property
    def push_counts(self) -> _Push: ...
    @property
    def push_deciding(self) -> Callable[[object, int], _Rows | None]: ...
    @property
    def predict(self) -> Callable[[object, int], _Codes | None]: ...
    def score(self, rows: _Floats, jobs: int, /) -> NDArray[np.float64]: ...
    def class_scores(self, rows: _Floats, /) -> NDArray[np.float32]: ...
    def vote_shares(
        self, rows: _Floats, columns: Sequence[int], jobs: int, /
    ) -> NDArray[np.float64]: ...
    def neighbours(
        self, rows: _Floats, k: int, jobs: int, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
    def learn(self, rows: _Floats, codes: _Codes, test: bool, /) -> _Codes: ...
    def add_prototypes(self, rows: _Floats, codes: _Codes, /) -> None: ...
    def hash(self, rows: _Floats, /) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
    def stored(self) -> tuple[NDArray[np.float32], _Codes]: ...
    def state(self) -> dict[Section, bytes]: ...
    def learn_last(self, code: int, samples: int, /) -> bool: ...
    def last_taught(self) -> tuple[int, int, int, int]: ...
    def undo(self) -> tuple[int, bool]: ...
    def forget(self, code: int, /) -> None: ...
    def bouts(self) -> int: ...
    def placement(self) -> list[int]: ...
    def set_placement(self, signs: Sequence[int], /) -> None: ...
    def find_placement(self, samples: _Floats, /) -> None: ...
    def restore(self, sections: Mapping[Section, bytes], classes: int, /) -> None: ...
    def pack_state(self, identity: int, sections: Mapping[Section, bytes], /) -> bytes: ...

class Extractor:
    def __init__(self, sections: Mapping[Section, bytes | memoryview], /) -> None: ...
    @property
    def reach(self) -> int: ...
    @property
    def of_one(self) -> Callable[[object, int], NDArray[np.float32] | None]: ...
    def of_stack(self, windows: NDArray[np.float32], jobs: int, /) -> _Floats: ...
    def at(
        self,
        signals: tuple[NDArray[np.float32], ...],
        sources: NDArray[np.int64],
        offsets: NDArray[np.int64],
        jobs: int,
        /,
    ) -> _Floats: ...

def assess(model: Model, rows: _Floats, jobs: int, /) -> tuple[_Fixed, _Fixed]: ...
def decide(
    model: Model, costs: _Fixed, assessments: _Fixed, recordings: _Rows, offline: bool, /
) -> tuple[_Rows, _Rows]: ...
def smooth(
    costs: _Fixed,
    assessments: _Fixed,
    recordings: _Rows,
    priors: _Fixed,
    change: int,
    offline: bool,
    /,
) -> _Fixed: ...
def average_novelty(
    costs: _Fixed, assessments: _Fixed, recordings: _Rows, rate: int, /
) -> _Fixed: ...
def latest_decision(model: Model, /) -> _Rows: ...
def pop_events(model: Model, /) -> _Rows: ...
def supported_isas() -> list[str]: ...
def chosen_isa() -> str: ...
def random_words(seed: int, count: int, /) -> NDArray[np.uint32]: ...
def adwin_widths(bits: Sequence[bool], /) -> list[int]: ...
def device_needs(image: bytes, classes: int, /) -> DeviceNeeds: ...
def find_sections(image: bytes, /) -> dict[Section, tuple[int, int]]: ...
def check_samples(samples: _Floats, /) -> None: ...
def check_features(rows: _Floats, imputed: bool, /) -> None: ...
