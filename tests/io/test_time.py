"""Clocks, rates, drop-outs and gaps."""

import numpy as np
import pandas as pd
import pytest

from harcore.io.formats import text as text_module
from tests.logs import CHANNELS, lines, motion, text

HEADER = "time," + ",".join(CHANNELS)
N = np.arange(400)
SAMPLES = motion(N / 50).astype(np.float32)
EPOCH = 1_711_929_597  # Three seconds before April 2024
MOMENTS = pd.to_datetime(EPOCH * 1000 + 20 * N, unit="ms")


def dated(pattern):
    return [moment.replace("000#", "") for moment in MOMENTS.strftime(pattern.replace("%f", "%f#"))]


@pytest.mark.parametrize(
    ("time", "start"),
    [
        (N / 50, 0),
        (5000 + 20 * N, 5),
        (3_343_427_885 + 20_000 * N, 3343.427885),
        (7 * 10**12 + 20_000_000 * N, 7000),
        (EPOCH + N / 50, EPOCH),
        (EPOCH * 10**3 + 20 * N, EPOCH),
        (EPOCH * 10**6 + 20_000 * N, EPOCH),
        (EPOCH * 10**9 + 20_000_000 * N, EPOCH),
        (25569 + (EPOCH + N / 50) / 86400, EPOCH),
        ((2**32 - 10**6 + 20_000 * N) % 2**32, 4293.967296),
        ((65_000 + 20 * N) % 2**16, 65),
        (dated("%Y-%m-%d %H:%M:%S.%f"), EPOCH),
        (dated("%Y-%m-%dT%H:%M:%S.%fZ"), EPOCH),
        (dated("%Y-%m-%dT%H:%M:%S.%f+02:00"), EPOCH - 7200),
        (dated("%Y-%m-%d %H:%M:%S.%f -0500"), EPOCH + 18000),
        (dated("%Y-%m-%d %H:%M:%S:%f"), EPOCH),
        (dated("%Y-%m-%dT%H.%M.%S.%f"), EPOCH),
        (dated("%Y/%m/%d %H:%M:%S.%f"), EPOCH),
        (dated("%d.%m.%Y %H:%M:%S.%f"), EPOCH),
        (dated("%d/%m/%Y %H:%M:%S.%f"), EPOCH),
        (dated("%m/%d/%y %I:%M:%S.%f %p"), EPOCH),
        (dated("%d %b %Y %H:%M:%S.%f"), EPOCH),
        (dated("%H:%M:%S.%f"), 86397),
        (dated("%H:%M:%S:%f"), 86397),
        ([f"{moment:%H:%M:%S}:{moment.microsecond // 1000}" for moment in MOMENTS], 86397),
        (dated("%M:%S.%f"), 3597),
        (
            [str(moment).rstrip("0") if moment.microsecond else str(moment) for moment in MOMENTS],
            EPOCH,
        ),
        (MOMENTS.strftime("%Y-%m-%d %H:%M:%S"), EPOCH),
        (EPOCH + N // 50, EPOCH),
    ],
    ids=lambda value: str(np.ravel(value)[0]),
)
def test_every_kind_of_time_gives_the_rate_and_the_start(read, time, start):
    recordings = read(text(HEADER, time, SAMPLES))
    assert (len(recordings), recordings.rate, recordings.notes) == (1, 50, ())
    assert recordings[0].start == pytest.approx(start, abs=1e-5)
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


def test_a_date_in_its_own_column_joins_the_time_of_day(read):
    recordings = read(text("Date," + HEADER, dated("%Y-%m-%d"), dated("%H:%M:%S.%f"), SAMPLES))
    assert (len(recordings), recordings[0].start) == (1, EPOCH)


def test_an_ambiguous_date_is_refused_until_its_order_is_given(read):
    content = text(HEADER, [f"03/04/2024 00:00:{n / 50:06.3f}" for n in N], SAMPLES)
    with pytest.raises(
        ValueError, match=r"03/04/2024 may have its day or its month first.*date_order"
    ):
        read(content)
    days = read(content, date_order="dmy")[0].start - read(content, date_order="mdy")[0].start
    assert days == 30 * 86400


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (N, "steps of 1, which do not show its unit.*time_unit"),
        (N[::-1] * 20, "runs backwards"),
        (N * 0, "does not advance.*rate="),
        (["teatime"] * 400, "written as 'teatime'.*time="),
    ],
    ids=range(4),
)
def test_a_time_that_cannot_be_used_names_the_way_out(read, time, message):
    with pytest.raises(ValueError, match=message):
        read(text(HEADER, time, SAMPLES))
    assert len(read(text(HEADER, time, SAMPLES), time=False, rate=50)[0]) == 400


def test_a_unit_in_the_header_or_the_call_settles_the_step(read):
    assert read(text(HEADER, N, SAMPLES), time_unit="ms").rate == 1000
    assert read(text(HEADER.replace("time", "time_ms"), N, SAMPLES)).rate == 1000
    assert read(text(HEADER.replace("time", "micros"), 250 * N, SAMPLES)).rate == 4000
    assert len(read(text(HEADER, N, SAMPLES), rate=30)[0]) == 400


@pytest.mark.parametrize("rate", [51.2, 60, 104, 119, 208])
def test_rounding_in_the_clock_leaves_the_samples_as_they_are(read, rate):
    recordings = read(text(HEADER, np.rint(N * 1000 / rate).astype(int), SAMPLES))
    assert recordings.rate == rate
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


def test_a_drifting_clock_keeps_its_samples_and_its_times(read):
    recordings = read(text(HEADER, (N / 50.3).round(5), SAMPLES), rate=50)
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)
    windows = recordings.windows(100, 50)
    np.testing.assert_allclose(
        recordings[0].time_of(windows.starts, 50), windows.starts / 50.3, atol=1e-4
    )


def test_uneven_samples_are_put_on_a_grid(read):
    time = np.cumsum(np.random.default_rng(0).uniform(0.004, 0.016, 2000)).round(5)
    recordings = read(text(HEADER, time, motion(time)))
    assert recordings.rate == 100
    grid = time[0] + np.arange(len(recordings[0])) / 100
    assert time[-1] - 0.01 < grid[-1] <= time[-1]
    np.testing.assert_allclose(recordings[0].samples, motion(grid), atol=0.005)


def test_a_rate_that_changes_after_the_first_rows_is_followed(read):
    time = np.concatenate([np.arange(6000) / 50, 120 + np.arange(800) / 80])
    (recording,) = read(text(HEADER, time, motion(time)))
    assert len(recording) == pytest.approx(6500, abs=4)
    times = recording.time_of(np.arange(6100, 6400), 50)
    np.testing.assert_allclose(recording.samples[6100:6400], motion(times), atol=0.01)


def test_rows_that_arrive_in_packets_are_spread_out(read):
    arrival = N // 8 * 0.16 + np.random.default_rng(0).uniform(0, 0.02, 50).repeat(8) + N % 8 * 2e-4
    recordings = read(text(HEADER, arrival.round(4), SAMPLES))
    assert recordings.rate == pytest.approx(50, rel=0.003)
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


def test_a_clock_of_whole_seconds_may_start_within_one(read):
    (recording,) = read(text(HEADER, EPOCH + (N + 35) // 50, SAMPLES))
    assert recording.start == pytest.approx(EPOCH + 0.7, abs=1e-5)
    np.testing.assert_array_equal(recording.samples, SAMPLES)


def test_short_drop_outs_are_interpolated_and_counted(read):
    rows = SAMPLES.astype(str)
    rows[[50, 51], 1], rows[90, 4] = "", "NaN"
    kept = np.delete(N, [200, 201, 202, 300])
    recordings = read(text(HEADER, kept / 50, rows[kept]))
    expected = SAMPLES.copy()
    for gap, channels in (([50, 51], [1]), ([90], [4]), ([200, 201, 202, 300], range(6))):
        for channel in channels:
            expected[gap, channel] = np.interp(
                gap, np.delete(N, gap), np.delete(SAMPLES[:, channel], gap)
            )
    np.testing.assert_allclose(recordings[0].samples, expected, atol=1e-6)
    assert recordings.tally == {"missing_values": 3, "drop_outs": 2}


def test_gaps_resets_and_long_drop_outs_split_the_recording(read):
    time = np.concatenate([N[:100], N[100:300] + 500, N[:100]]) / 50
    rows = SAMPLES.astype(str)
    rows[180:220, 0] = "nan"
    recordings = read(text(HEADER, time, rows))
    assert [(r.start, len(r)) for r in recordings] == [(0, 100), (12, 80), (14.4, 80), (0, 100)]
    assert recordings.tally == {"gaps": 2, "clock_resets": 1, "incomplete_rows": 40}
    assert [len(r) for r in read(text(HEADER, time, rows), max_gap=1)] == [100, 200, 100]


def test_repeated_and_late_rows_are_left_out_and_counted(read):
    order = np.insert(N, [100, 200], [99, 197])
    recordings = read(text(HEADER, order / 50, SAMPLES[order]))
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)
    assert recordings.tally == {"rows_out_of_order": 2}


def test_a_packet_counter_shows_what_was_lost(read):
    kept = np.delete(N, [100, 101])
    recordings = read(
        text("PacketCounter,x,y,z", (kept + 65_400) % 2**16, SAMPLES[kept, :3]), rate=50
    )
    assert (len(recordings[0]), recordings.tally) == (400, {"drop_outs": 1})


@pytest.mark.parametrize(
    ("blank_after", "lengths"),
    [
        ([100, 200, 300, 400], [100] * 4),
        ([100, 200, 300], [100] * 4),
        ([3, 100, 150, 200, 300], [100] * 4),
        ([200, 400], [200, 200]),
        ([200], [400]),
        ([37, 111, 290], [400]),
        (range(400), [400]),
    ],
)
def test_with_no_clock_evenly_spaced_blank_lines_mark_takes(read, blank_after, lengths):
    rows = [row + "\n" * (n + 1 in blank_after) for n, row in enumerate(lines(SAMPLES))]
    recordings = read("\n".join(["aX,aY,aZ,gX,gY,gZ", *rows, ""]), rate=50)
    assert list(map(len, recordings)) == lengths
    np.testing.assert_array_equal(np.concatenate([r.samples for r in recordings]), SAMPLES)


def test_with_no_clock_a_repeated_header_or_a_new_trial_starts_a_recording(read):
    content = text("x,y,z", SAMPLES[:150, :3]) + text("x,y,z", SAMPLES[150:, :3])
    assert list(map(len, read(content, rate=50))) == [150, 250]
    assert list(map(len, read(text("trial,x,y,z", N // 300, SAMPLES[:, :3]), rate=50))) == [
        300,
        100,
    ]


@pytest.mark.parametrize("rate", [None, 20, 25, 80])
def test_the_size_of_the_blocks_changes_nothing(read, monkeypatch, rate):
    random = np.random.default_rng(1)
    kept = np.flatnonzero(random.random(3000) > 0.01)
    time = (kept + 100 * (kept // 700)) % 2500 / 50
    rows = motion(time).astype(str)
    rows[random.random(rows.shape) < 0.01] = ""
    rows[kept % 2 == 1, 3:] = ""
    content = text(HEADER + ",label", time, rows, kept // 333)
    whole = read(content, rate=rate)
    monkeypatch.setattr(text_module, "_FIRST_BYTES", 300)
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 1500)
    pieces = read(content, rate=rate)
    assert len(pieces) == len(whole) > 4
    assert pieces.tally == whole.tally
    for own, expected in zip(pieces, whole, strict=True):
        np.testing.assert_array_equal(own.samples, expected.samples)
        np.testing.assert_array_equal(own.labels, expected.labels)


@pytest.mark.parametrize("heading", ["time (cs)", "time [10ms]", "time (1/100 s)", "t (ms x10)"])
def test_an_odd_unit_of_time_is_not_guessed(read, heading):
    log = text(f"{heading},p", 2 * np.arange(300), np.arange(300) % 7)
    with pytest.raises(ValueError, match=r"unit that is not known.*rate=.*scale"):
        read(log)
    assert read(log, rate=50)[0].samples[:, 0].tolist() == [n % 7 for n in range(300)]


def test_a_heading_may_state_the_interval(read):
    assert read(text("time (20 ms),p", 20 * np.arange(300), np.arange(300) % 7)).rate == 50


def test_a_guess_at_ticks_is_noted_and_a_rate_finds_a_watch_crystal(read):
    def log(step):
        return text("ticks,p", (step * np.arange(3200)).astype(int), np.arange(3200) % 7)

    assert "column ticks was guessed to be 1e-06 s" in read(log(655.36)).notes[0]
    assert len(read(log(655.36), rate=50)[0]) == 3200
    assert len(read(log(625), rate=50)[0]) == 100
