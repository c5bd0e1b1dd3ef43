"""Labels from ranges of time, in tables and ELAN files."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import harcore
from tests import real_data
from tests.logs import plain_log, text

EPOCH = 1_700_000_000  # 2023-11-14 22:13:20
TABLE = "start,end,label\n1,3,walk\n5,7.5,sit\n"
LABELS = [None] * 50 + ["walk"] * 100 + [None] * 100 + ["sit"] * 125 + [None] * 25


def elan(**tiers):
    slots, body = [], ""
    for tier, ranges in tiers.items():
        body += f'<TIER TIER_ID="{tier}" LINGUISTIC_TYPE_REF="t">'
        for start, end, label in ranges:
            n = len(slots)
            slots += [start, end]
            body += (
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="ts{n}" '
                f'TIME_SLOT_REF2="ts{n + 1}"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>'
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        body += "</TIER>"
    order = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{ms}"/>' for n, ms in enumerate(slots)
    )
    return (
        '<ANNOTATION_DOCUMENT VERSION="3.0"><HEADER TIME_UNITS="milliseconds"/>'
        f"<TIME_ORDER>{order}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"
    )


@pytest.mark.parametrize(
    ("table", "start", "offset"),
    [
        (TABLE, 0, 0),
        (TABLE, EPOCH, 0),
        (TABLE, 900, 900),
        (TABLE, EPOCH, EPOCH),
        (TABLE.encode("utf-16"), 0, 0),
        (TABLE + "2,3,walk\n0,8,\n\n", 0, 0),
        ("start,end,label\n901,903,walk\n905,907.5,sit\n", 900, 0),
        ("Notes\nActivity;Begin Time;End Time\nsit;5;7,5\nwalk;1;3\n", 0, 0),
        ("onset\tduration\ttrial_type\n1\t2\twalk\n5\t2.5\tsit\n", 0, 0),
        ("1\t3\twalk\n5\t7.5\tsit\n", 0, 0),
        ("start_ms,stop_ms,name\n1000,3000,walk\n5000,7500,sit\n", 0, 0),
        ("from,to,class\n00:00:01,00:00:03,walk\n00:00:05,00:00:07.5,sit\n", 0, 0),
        (
            f"t0,t1,act\n{EPOCH + 1}000,{EPOCH + 3}000,walk\n{EPOCH + 5}000,{EPOCH + 7}500,sit",
            EPOCH,
            0,
        ),
        (
            "start,end,label\n2023-11-14 23:13:21,2023-11-14 23:13:23,walk\n"
            "2023-11-14 23:13:25,2023-11-14 23:13:27.5,sit\n",
            EPOCH,
            -3600,
        ),
    ],
    ids=range(14),
)
def test_ranges_label_the_samples_from_their_start_up_to_their_end(
    read, write, table, start, offset
):
    recordings = read(
        plain_log(start=start), annotations=write("a.csv", table), annotation_offset=offset
    )
    assert recordings[0].labels.tolist() == LABELS
    assert recordings.notes == ("Annotations cover: 56.2% of the samples.",)


def test_a_dataframe_of_ranges_needs_no_file(read):
    start, end = (pd.to_datetime(EPOCH + np.array(s), unit="s") for s in ([1, 5], [3, 7.5]))
    frame = pd.DataFrame({"start": start, "end": end, "label": ["walk", "sit"]})
    assert read(plain_log(start=EPOCH), annotations=frame)[0].labels.tolist() == LABELS


def test_elan_counts_from_the_first_sample_and_its_tiers_must_agree(read, write):
    doing, log = [(1000, 3000, "walk"), (5000, 7500, "sit")], plain_log(start=900)
    assert read(log, annotations=write("a.eaf", elan(doing=doing)))[0].labels.tolist() == LABELS
    write("a.eaf", elan(doing=doing, room=[(0, 8000, "hall")]))
    with pytest.raises(ValueError, match=r"contradict.*annotation_tier="):
        read(log, annotations="a.eaf")
    assert read(log, annotations="a.eaf", annotation_tier="doing")[0].labels.tolist() == LABELS
    with pytest.raises(ValueError, match=r"no tier 'arm'. It has: doing, room"):
        read(log, annotations="a.eaf", annotation_tier="arm")
    with pytest.raises(ValueError, match="not a whole ELAN file"):
        read(log, annotations=write("a.eaf", "<ANNOT"))


def test_each_log_gets_its_own_annotations_inside_an_archive_too(write):
    with zipfile.ZipFile(write("runs.zip", ""), "w") as archive:
        for subject, take in (("ann", 1), ("ann", 2), ("bo", 1), ("cy", 1)):
            archive.writestr(f"{subject}/acc_{take}.csv", plain_log())
            if subject != "cy":
                archive.writestr(
                    f"{subject}/labels_{take}.csv", f"start,end,label\n0,4,{subject}{take}"
                )
    recordings = harcore.read("runs.zip/{subject}", annotations="runs.zip/{subject}/labels_*.csv")
    assert [r.stretches.labels.tolist() for r in recordings] == [["ann1"], ["ann2"], ["bo1"], []]
    assert "Logs with no annotations: runs.zip/cy/acc_1.csv." in recordings.notes


def test_one_table_serves_several_logs_only_if_it_tells_them_apart(write):
    write("logs/1.csv", plain_log())
    write("logs/2.csv", plain_log())
    table = write("a.csv", "user,start,end,label\n1,0,2,walk\n2,0,2,sit\n2,50,60,sit\n")
    recordings = harcore.read("logs/{subject}.csv", annotations=table)
    assert [r.stretches.labels.tolist() for r in recordings] == [["walk"], ["sit"]]
    assert "Annotated where the log has no samples: 1 range of a.csv." in recordings.notes
    with pytest.raises(ValueError, match=r"may be for logs/1.csv or logs/2.csv"):
        harcore.read("logs", annotations=write("a.csv", TABLE))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("start,end,label\n100,103,walk\n", "misses the log.*0.00 to 7.98 s.*annotation_offset="),
        (TABLE + "2,4,run\n", r"contradict.*'walk' \(a.csv, line 2\) and 'run' \(a.csv, line 4\)"),
        (TABLE + "4,3.5,run\n", "line 4: the range ends before it starts"),
        (TABLE + "4,,run\n", "line 4: the range has no start or no end"),
        (TABLE + "4,soon,run\n", "'soon' is neither seconds nor a date"),
        (TABLE + "#REF!,4,run\n", "'#REF!' is neither"),
        ("when,what\n1,walk\n", "needs columns named start, end and label"),
        ("start,end,label\n", "no labelled range"),
    ],
)
def test_annotations_that_cannot_be_right_are_refused(read, write, table, message):
    with pytest.raises(ValueError, match=message):
        read(plain_log(), annotations=write("a.csv", table))


def test_a_clock_that_starts_again_cannot_be_annotated(read, write):
    log = text("t,x,y,z", np.arange(400) % 200 / 50, 0.1, 0.2, 0.9)
    with pytest.raises(ValueError, match="starts again"):
        read(log, annotations=write("a.csv", TABLE))


def test_sphere_is_labelled_as_its_tables_say():
    recordings = real_data.sphere()
    assert (len(recordings.classes), len(set(recordings.subjects))) == (20, 10)
    with zipfile.ZipFile(real_data.find("sphere.zip")) as archive:
        table = pd.read_csv(archive.open("train/00001/annotations_0.csv"))
    own = [r for r in recordings if r.subject == "00001"]
    time = np.concatenate([r.time_of(np.arange(len(r)), 20) for r in own])
    found = np.concatenate([r.labels.astype(object).filled("") for r in own])
    expected = np.full(len(time), "", dtype=object)
    for row in table.itertuples():
        expected[(row.start <= time) & (time < row.end)] = row.name
    assert (found == expected).mean() > 0.995
