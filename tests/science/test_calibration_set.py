from dataclasses import replace

import numpy as np
import pytest

from brixel.errors import InputError
from brixel.pipelines.calibration_set import calibration_set
from brixel.pipelines.plan import Exclusion, Plan
from tests.science.point_spectra import table


def prepared(spectra, **plan):
    return calibration_set({"": spectra}, "brix", Plan(**plan))


def test_repeats_are_averaged_and_one_of_them_may_carry_the_reading():
    spectra = table(12, repeats=3)
    readings = spectra.traits["brix"][::3].copy()
    spectra.traits["brix"][::3] = np.nan
    data = prepared(spectra)
    np.testing.assert_allclose(data.X[""], spectra.values.reshape(12, 3, -1).mean(axis=1))
    np.testing.assert_array_equal(data.y, readings)
    assert data.notes == []


def test_repeats_whose_readings_disagree_are_queried_until_one_is_left_out():
    spectra = table(12, repeats=2)
    spectra.traits["brix"][[6, 7]] = 21, 12
    with pytest.raises(InputError, match=r"different readings of brix: F3; .* 12 and 21"):
        prepared(spectra)
    assert prepared(spectra, exclusions=(Exclusion("F3", "typo", scan=1),)).y[3] == 12


def test_one_name_in_two_batches_is_two_fruit():
    spectra = table(20, sample=np.tile(np.arange(10), 2).astype(str))
    spectra = replace(spectra, batch=np.repeat(["mon", "tue"], 10))
    assert prepared(spectra).count_fruit() == 20
    with pytest.raises(InputError, match="several batches"):
        prepared(spectra, exclusions=(Exclusion("3", "bruised"),))
    data = prepared(spectra, exclusions=(Exclusion("3", "bruised", batch="tue"),))
    assert data.count_fruit() == 19
    assert data.notes == ["Left out 3 (tue): bruised"]


def test_regions_share_a_group_and_an_unread_whole_is_simply_unused():
    spectra = table(12, repeats=3, region=np.tile(["whole", "top", "bottom"], 12))
    spectra.traits["brix"][:] += np.tile([np.nan, 1, -1], 12)
    data = prepared(spectra)
    assert data.groups.tolist() == np.arange(12).repeat(2).tolist()
    assert data.names()["region"] == ["top", "bottom"] * 12
    assert data.notes == []


def test_a_pool_counts_once_against_the_mean_of_its_members():
    spectra = table(14, repeats=2, pool=np.array(["A"] * 6 + [""] * 22)).take(np.arange(1, 28))
    spectra.traits["brix"][:5] = [11, 11, 11, np.nan, np.nan]
    data = prepared(spectra)
    members = [spectra.values[rows].mean(axis=0) for rows in ([0], [1, 2], [3, 4])]
    np.testing.assert_allclose(data.X[""][0], np.mean(members, axis=0))
    assert (data.count_fruit(), data.y[0], data.names()["sample"][0]) == (12, 11, "pool A")


def test_a_pooled_fruit_with_its_own_region_reading_stays_with_the_pool():
    spectra = table(14, pool=np.array(["A", "A"] + [""] * 12))
    spectra.traits["brix"][:2] = 11
    spectra.sample[2], spectra.region[2] = "F0", "top"
    data = prepared(spectra)
    assert data.groups[0] == data.groups[1] != data.groups[2]


def test_copies_of_a_scan_under_other_names_stay_together():
    spectra = table(12)
    spectra.values[5] = spectra.values[2]
    data = prepared(spectra)
    assert data.groups[5] == data.groups[2]
    assert "identical scans" in data.notes[0]


def test_whatever_is_left_out_is_noted():
    spectra = table(14)
    spectra.traits["brix"][1] = np.nan
    spectra.values[:, 0] = np.nan
    spectra.values[3, 7] = 3.4e38
    spectra.values[4, 10:30] = np.nan
    data = prepared(spectra)
    assert data.X[""].shape == (12, 39)
    assert data.notes == [
        "Left out 1 fruit with no reading of brix: F1.",
        "Left out 2 bands with missing values: 900, 1040.",
        "Left out 1 scans with missing bands: F4.",
    ]


@pytest.mark.parametrize(
    ("spectra", "cause"),
    [
        (table(9, repeats=4), "at least 10 fruit with readings of brix; it has 9"),
        (table(12, traits={"brix": np.full(12, np.nan)}), "it has 0"),
        (table(12, traits={"brix": np.full(12, 9.5)}), "every reading of brix is 9.5"),
        (table(12, values=np.ones((12, 41))), "the same spectrum"),
        (table(12, values=np.full((12, 41), np.nan)), "every band is blank"),
    ],
)
def test_data_that_cannot_be_fitted_is_refused(spectra, cause):
    with pytest.raises(InputError, match=cause):
        prepared(spectra)


def test_an_exclusion_needs_a_reason_and_a_fruit():
    with pytest.raises(InputError, match="give a reason"):
        Exclusion("F1", " ")
    with pytest.raises(InputError, match="no such fruit"):
        prepared(table(12), exclusions=(Exclusion("F99", "bruised"),))
