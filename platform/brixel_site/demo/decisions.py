"""A specification, a lot that waits for QA's decision, and a ranking of the trial."""

from apps.accounts.permissions import Role
from apps.reports import services, trials
from apps.reports.models import Specification
from brixel.errors import InputError
from brixel_site.demo.lab import DemoLab

SPECIFICATION = "Class I strawberries"


def decisions(lab: DemoLab) -> None:
    project, qa = lab.project, lab.members[Role.QA]
    lot = project.batches.filter(name="Trial, second pick").first()
    if lot is None:
        raise InputError("the genotype trial is missing")
    new = Specification(
        project=project, name=SPECIFICATION, crop=lot.crop, brix_low=8, share_percent=80
    )
    found = project.specifications.filter(name=SPECIFICATION).first()
    specification = found or services.save_specification(new, qa)
    if not lot.lot_reports.exists():
        services.judge_batch(lot, specification, qa)
    if not project.rankings.exists():
        check = min(lot.samples.values_list("genotype", flat=True), default="")
        brix = project.traits.get(key="brix")
        trials.start_ranking(brix, lot.crop, lab.members[Role.BREEDER], check_variety=check)
