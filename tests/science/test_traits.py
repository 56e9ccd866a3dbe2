import pytest

from brixel.errors import InputError
from brixel.traits import find_trait, stated_unit, trait_key, trait_keys, trait_label, trait_unit

NAMES = {
    "brix": [" BRIX ", "°Brix", "ºBrix", "SSC (%)", "TSS (Brix)", "tss °Brix", "SST", "ssc_brix"],
    "ta": ["AT", "TA g/L", "ta_g_l", "TA [% citric acid]", "Titratable Acidity", "TA （g/L）"],
    "dry_matter": ["DM", "DM%", "Dry Mass (%)", "dry_matter"],
    "firmness": ["FIRMEZA (N)", "Firmness kgf"],
    "ph": ["pH"],
}


@pytest.mark.parametrize(("key", "name"), [(k, n) for k, names in NAMES.items() for n in names])
def test_common_names_give_the_standard_key(key, name):
    assert trait_key(name) == key


@pytest.mark.parametrize("name", ["Brix/TA", "Brix (predicted)", "Weight (g)", "TS", "acid brix"])
def test_other_names_are_only_tidied(name):
    assert trait_key(f"  {name} ") == name.lower()


def test_the_unit_of_acidity_is_never_assumed():
    assert (trait_unit("ta"), trait_unit("brix"), trait_unit("weight (g)")) == ("", "°Brix", "g")
    assert stated_unit("TA (g/L)") == "g/L"
    assert (trait_label("ph"), trait_label("oil")) == ("pH", "Oil")


def test_columns_that_share_a_key_both_stay_reachable():
    keys = trait_keys(["SSC", "TSS", "AT"])
    assert keys == ["ssc", "tss", "ta"]
    assert [find_trait(keys, wanted) for wanted in ("ssc", "TSS", "acid")] == keys
    with pytest.raises(InputError, match="could mean ssc or tss"):
        find_trait(keys, "brix")


def test_a_trait_is_found_by_any_of_its_names():
    assert find_trait(["brix", "weight (g)"], "TSS") == "brix"
    assert find_trait(["brix", "weight (g)"], "Weight") == "weight (g)"
    with pytest.raises(InputError, match=r"day\.csv: .*'oil'.* brix, ph"):
        find_trait(["brix", "ph"], "oil", "day.csv")
