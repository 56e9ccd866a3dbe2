"""A drift verdict's reasons in plain words: what probably happened, and what to do."""

import numpy as np

from brixel.chemometrics.monitoring.agreement import MIN_READINGS
from brixel.chemometrics.monitoring.checks import DRIFT, LEVELS, OK, WATCH, Check
from brixel.chemometrics.monitoring.diagnosis import probable_cause
from brixel.chemometrics.monitoring.likeness import MIN_FRUIT
from brixel.model import Model
from brixel.pipelines.drift_batch import Batch
from brixel.traits import trait_label

TOO_FEW = "too_few"
ADVISED_READINGS = 20
NAMES_SHOWN = 5
SPECTRAL = ("past_limits", "score_shift", "residual_shift")


def reasons(model: Model, batch: Batch, checks: list[Check], verdict: str) -> list[str]:
    """The gravest first."""
    raised = [check for check in checks if check.level != OK]
    raised.sort(key=lambda check: -LEVELS.index(check.level))
    found = [_finding(model, batch, check, raised) for check in raised]
    if verdict == TOO_FEW:
        found.insert(0, _too_few(batch))
    else:
        found += _reassurances(model, batch, checks, raised) + _advice(model, batch, verdict)
    if batch.checked and batch.checked.stray.any():
        found.append(_strays(batch))
    if fitted := batch.counts["fitted"]:
        found.append(
            f"The model was fitted on {fitted} of these fruit, so they are no check of it."
        )
    if not model.validation.usable:
        found.append(model.verdict)
    return list(dict.fromkeys(found))


def _seen(model: Model) -> tuple[str, str]:
    """What the model reads, as one and as several."""
    return ("photo", "photos") if model.signal == "photo" else ("spectrum", "spectra")


def _amount(model: Model, value: float) -> str:
    return f"{value:.3g} {model.unit}".strip()


def _finding(model: Model, batch: Batch, check: Check, raised: list[Check]) -> str:
    value = check.value
    match check.name:
        case "bias":
            return (
                f"The model predicts {_amount(model, abs(value))} too "
                f"{'low' if value > 0 else 'high'} on average. "
                "The season, the fruit's temperature, the instrument or the way that readings are "
                "taken has probably changed. Check the reference method first."
            )
        case "sep":
            return (
                f"Predictions scatter more than they should around the readings: SEP is "
                f"{_amount(model, value)}, against a usual error of "
                f"{_amount(model, model.validation.rmse)}. Look for mixed-up fruit or careless "
                "scans; otherwise these are fruit that the model does not know."
            )
        case "slope":
            return (
                f"The model {'understates' if value > 1 else 'overstates'} the differences between "
                f"fruit: readings change by {value:.2f} for each 1 that it predicts. The "
                "instrument's response or the kind of fruit has probably changed."
            )
        case "stray_readings":
            return _strays(batch)
        case "out_of_range":
            low, high = model.trait_range
            return (
                f"{value:.0%} of the fruit are predicted well outside the range that the model was "
                f"calibrated on, {low:.3g} to {_amount(model, high)}. Either they are that "
                "different or the instrument has changed; the model is untested there."
            )
        case "reliability":
            return (
                f"Map reliability is down to {value:.2f}, below that of the validation fruit. "
                "The scans are probably noisier: check the lamp, the exposure and the focus."
            )
        case "unreadable":
            return (
                f"{value:.0%} of the fruit have blank bands or another fault in every scan, and "
                "could not be judged. Check the exposure and the export, and scan them again."
            )
    return _unlike(model, batch, raised)


def _unlike(model: Model, batch: Batch, raised: list[Check]) -> str:
    """One reason for all the checks of the spectra."""
    values = {check.name: check.value for check in raised if check.name in SPECTRAL}
    share = values.pop("past_limits", None)
    past = f"{share:.0%} of the fruit are past the model's limit for T2 or Q" if share else ""
    one, several = _seen(model)
    if not values:
        return (
            f"{past[:1].upper()}{past[1:]}, though the typical {one} is much as it was. The "
            "scans are probably noisier, or some of the fruit are of another kind. Look at those "
            "with the highest Q, and at how they were scanned."
        )
    means = (rows.mean(axis=0) for rows in (model.calibration.spectra, batch.fruit.spectra))
    return (
        f"The {several} have moved away from the calibration's, in a way that "
        f"{trait_label(model.trait)} does not explain{': ' * bool(past)}{past}. "
        f"{probable_cause(model.axis, *means)}"
    )


def _strays(batch: Batch) -> str:
    assert batch.checked
    checked, rows = batch.checked, np.flatnonzero(batch.checked.stray)
    listed = "; ".join(
        f"{checked.sample[row]} reads {checked.readings[row]:g}, "
        f"predicted {checked.predicted[row]:.3g}"
        for row in rows[:NAMES_SHOWN]
    )
    more = f"; and {len(rows) - NAMES_SHOWN} more" if len(rows) > NAMES_SHOWN else ""
    return (
        f"Some readings are far from their predictions ({listed}{more}). Look for a typing error "
        "or a mixed-up fruit. Bias, SEP and slope are judged without them."
    )


def _too_few(batch: Batch) -> str:
    counts = batch.counts
    why = (
        " Pools count once, and fruit that the model was fitted on or cannot read do not count."
        * (counts["independent"] < counts["fruit"])
    )
    return (
        f"A verdict needs {MIN_FRUIT} independent fruit, and this batch has "
        f"{counts['independent']}.{why} Scan more fruit."
    )


def _reassurances(
    model: Model, batch: Batch, checks: list[Check], raised: list[Check]
) -> list[str]:
    values, names = {check.name: check.value for check in checks}, {c.name for c in raised}
    found = []
    if not names & {*SPECTRAL, "out_of_range", "reliability"}:
        found.append(f"The {_seen(model)[1]} are like those that the model was calibrated on.")
    if "sep" in values and not names & {"bias", "sep", "slope"}:
        found.append(
            f"The readings of {batch.counts['readings']} fruit agree with the predictions within "
            f"their limits: bias {_amount(model, values['bias'])}, "
            f"SEP {_amount(model, values['sep'])}."
        )
    shift = batch.fruit.predicted.mean() - model.calibration.readings.mean()
    if not raised and abs(shift) > model.trait_sd / 2:
        found.append(
            f"Predicted {trait_label(model.trait)} is {_amount(model, abs(shift))} "
            f"{'higher' if shift > 0 else 'lower'} than in the calibration fruit, which by itself "
            "is not drift."
        )
    return found


def _advice(model: Model, batch: Batch, verdict: str) -> list[str]:
    count = batch.counts["readings"]
    if verdict == DRIFT:
        measure = f"take readings of {ADVISED_READINGS} or more of its fruit and "
        return [
            "Do not rely on this batch's predictions. If no fault is found, "
            f"{measure * (count < ADVISED_READINGS)}transfer the model."
        ]
    if count >= ADVISED_READINGS:
        return ["Check the next batch with readings too."] * (verdict == WATCH)
    state = (
        "With so few readings, a bias can go unnoticed"
        if count >= MIN_READINGS
        else f"Accuracy is unchecked, since {_seen(model)[1]} alone cannot show every bias"
    )
    return [f"{state}. Take readings of {ADVISED_READINGS} fruit; this batch has {count}."]
