"""What counts as a label, and what makes a take."""

import numpy as np
import pytest

from tests import real_data
from tests.logs import motion, text

N = np.arange(300)
ACC = motion(N / 50)[:, :3].astype(np.float32)


def labelled(*labels):
    return text("t,x,y,z,label", N / 50, ACC, np.repeat(labels, 300 // len(labels)))


def test_null_is_a_class_and_other_marks_are_not(read):
    recordings = read(labelled("NULL", "NA", "nan", "-", "?", "drink"))
    assert recordings.classes.tolist() == ["NULL", "drink"]
    assert read(labelled("1", "null", "2")).relabel({"null": None}).classes.tolist() == [1, 2]


def test_spellings_that_differ_in_case_are_one_label_unless_a_single_letter(read):
    recordings = read(labelled("Walk", "WALK", "Sit", "a", "A"))
    assert recordings.classes.tolist() == ["A", "Sit", "a", "walk"]
    assert recordings.notes == ("Labels merged from spellings that differ in case: walk.",)
    assert recordings.stretches.end[0] == 120


@pytest.mark.parametrize("timed", [False, True])
def test_each_take_is_a_recording(read, timed):
    content = text("t,x,y,z", N / 50, ACC) if timed else text("x,y,z", ACC)
    recordings = read(content, rate=50, take=60)
    np.testing.assert_array_equal([r.samples for r in recordings], ACC.reshape(5, 60, 3))
    with pytest.raises(ValueError, match="300 samples, which is not a whole number of takes of 70"):
        read(content, rate=50, take=70)
    assert len(read(content, rate=50, take=70, skip_bad_rows=True)[4]) == 20


def test_published_continuous_data_and_takes():
    assert [len(real_data.wand(part)) for part in ("train", "test")] == [100, 25]
    assert {len(take) for take in real_data.wand()} == {119}
    assert (len(real_data.actrectut().classes), len(real_data.actrectut().channels)) == (12, 15)
    assert (len(real_data.tug().classes), len(set(real_data.tug().subjects))) == (5, 23)
