"""The files that are derived from public data can be made again."""

import numpy as np

from tests import derived_data, real_data


def test_dsads_packs_to_the_file_that_the_figures_were_measured_on():
    made = derived_data.packed_dsads(real_data.find("dsads.zip", "dsads_folders.zip"))
    with np.load(real_data.find("dsads.npz")) as packed:
        label, subject, segment = (
            made[key] - np.int64(1) for key in ("label", "subject", "segment")
        )
        rows = 480 * label + 60 * subject + segment
        assert made.keys() == packed.keys()
        for key, values in made.items():
            expected = packed[key] if key in ("unit_per_count", "channel") else packed[key][rows]
            np.testing.assert_array_equal(values, expected, strict=True)


def test_the_published_scale_is_that_of_the_raw_recordings():
    made, kept = derived_data.uci_scale(), np.loadtxt(derived_data.UCI_SCALE)
    np.testing.assert_allclose(made, kept, rtol=1e-5, atol=1e-6)
