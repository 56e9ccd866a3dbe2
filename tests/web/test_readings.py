import pytest
from django.urls import reverse

from apps.catalog.models import Correction, Reading
from apps.catalog.readings import NewReading, add_readings, correct_reading, readings_of
from apps.catalog.services import NewSample, add_samples, save_trait, trait_for
from brixel.errors import InputError

pytestmark = pytest.mark.usefixtures("fruit")


def add(lab, *new):
    return add_readings(lab.batch, new, lab.breeder, "day.csv")


def values():
    return list(Reading.objects.values_list("value", flat=True))


@pytest.fixture
def type_brix(lab, fruit, client_of):
    """Type into the Brix cell of fruit 1, on a page that showed `seen`."""
    cell = f"sample{fruit['1'].pk}-{trait_for(lab.project, 'brix', None).pk}"

    def send(user, seen, typed, **extra):
        url = reverse("catalog:readings", args=[lab.batch.pk])
        return client_of(user).post(url, {cell: typed, f"{cell}-seen": seen, **extra})

    return send


def test_replicates_are_numbered_and_a_file_sent_twice_is_stored_once(lab):
    add_samples(lab.batch, [NewSample("2", pool="P"), NewSample("007", pool="P")], None)
    new = [
        NewReading("SSC", 9.0, "1", unit="%"),
        NewReading("brix", 9.0, "1", unit="°Bx"),
        NewReading("brix", 91.0, "1", region="top"),
        NewReading("ta", 0.8, pool="P"),
    ]
    first = add(lab, *new)
    assert [reading.replicate for reading in readings_of(lab.batch)] == [1, 2, 1, 1]
    assert (first.added, first.implausible) == (4, ["Brix of 1, top is 91"])
    again = add(lab, *new)
    assert (again.added, again.already_there) == (0, 4)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (NewReading("brix", 9.0, "7"), "fruit that the batch lacks: '7'"),
        (NewReading("brix", 9.0, pool="Q"), "pools that the batch lacks: 'Q'"),
        (NewReading("brix", 8.0, "1"), "already has 9"),
        (NewReading("brix", float("nan"), "007"), "not a number"),
        (NewReading("brix", -1e308, "007"), "too large"),
        (NewReading("brix", 9.0, "007", region="side"), "region"),
        (NewReading("dry_matter", 150.0, "007", unit="g/kg"), "keeps it in %"),
    ],
)
def test_one_bad_reading_adds_none(lab, bad, cause):
    add(lab, NewReading("brix", 9.0, "1"))
    with pytest.raises(InputError, match=f"^day.csv: .*{cause}"):
        add(lab, NewReading("brix", 10.0, "2"), bad)
    assert values() == [9.0]


def test_units_never_mix(lab):
    add(lab, NewReading("ta", 8.0, "1", unit="g/L"), NewReading("firmness", 3.0, "1"))
    add(lab, NewReading("ta", 7.0, "2", unit="g/l"))
    with pytest.raises(InputError, match="keeps it in g/L"):
        add(lab, NewReading("ta", 0.8, "007", unit="%"))
    with pytest.raises(InputError, match="state no unit"):
        add(lab, NewReading("firmness", 30.0, "2", unit="N"))
    acid = trait_for(lab.project, "ta", None)
    acid.unit = "%"
    with pytest.raises(InputError, match="cannot change"):
        save_trait(acid, lab.admin)


def test_a_named_acid_is_kept_or_the_reading_refused(lab):
    acid = trait_for(lab.project, "ta", None)
    acid.unit = "%"
    save_trait(acid, lab.admin)
    add(lab, NewReading("ta", 0.9, "1", unit="% malic acid"))
    with pytest.raises(InputError, match="keeps it in % malic acid"):
        add(lab, NewReading("ta", 0.8, "2", unit="% tartaric acid"))
    with pytest.raises(InputError, match="cannot change"):
        save_trait(acid, lab.admin)
    lab.project.traits.filter(key="ta").update(unit="%")
    with pytest.raises(InputError, match="name no acid"):
        add(lab, NewReading("ta", 0.8, "2", unit="% tartaric acid"))
    acid.unit = "% tartaric acid"
    save_trait(acid, lab.admin)
    add(lab, NewReading("ta", 0.8, "2", unit="% tartaric acid"))
    assert values() == [0.9, 0.8]


def test_a_correction_too_large_to_compute_with_is_refused(lab):
    add(lab, NewReading("brix", 9.0, "1"))
    with pytest.raises(InputError, match="too large"):
        correct_reading(Reading.objects.get(), 1e308, lab.breeder)
    assert values() == [9.0] and not Correction.objects.exists()


def test_corrections_and_withdrawals_keep_their_history(lab, type_brix):
    type_brix(lab.breeder, "", "9,5")
    type_brix(lab.breeder, "9.5", "10.5", reason="misread")
    assert values() == [10.5]
    type_brix(lab.admin, "10.5", "")
    assert values() == []
    history = Correction.objects.order_by("pk").values_list("old_value", "new_value", "reason")
    assert list(history) == [(9.5, 10.5, "misread"), (10.5, None, "")]


def test_a_stale_page_overwrites_nothing(lab, type_brix):
    type_brix(lab.breeder, "", "9")
    assert type_brix(lab.admin, "", "").status_code == 302
    assert "it is now 9" in type_brix(lab.admin, "", "12").text
    assert values() == [9.0]


def test_qa_corrects_only_its_own_readings(lab, type_brix):
    type_brix(lab.qa, "", "9")
    type_brix(lab.qa, "9", "")
    type_brix(lab.breeder, "", "10")
    assert "someone else" in type_brix(lab.qa, "10", "11").text
    type_brix(lab.qa, "10", "10")
    assert values() == [10.0]


def test_qa_cannot_correct_a_reading_again_once_a_breeder_has(lab, type_brix):
    type_brix(lab.qa, "", "9")
    type_brix(lab.breeder, "9", "10")
    assert "someone else" in type_brix(lab.qa, "10", "9").text


def test_an_unusual_value_is_queried_until_that_value_is_confirmed(lab, type_brix):
    confirmed = type_brix(lab.breeder, "", "95").context["form"].unusual
    assert "plausible range" in type_brix(lab.breeder, "", "96", confirmed=confirmed).text
    assert values() == []
    type_brix(lab.breeder, "", "95", confirmed=confirmed)
    assert values() == [95.0]


@pytest.mark.parametrize("typed", ["sweet", "1,200", "inf"])
def test_a_typing_slip_withdraws_nothing(lab, type_brix, typed):
    type_brix(lab.breeder, "", "9")
    assert "Nothing is saved" in type_brix(lab.breeder, "9", typed).text
    assert values() == [9.0]
