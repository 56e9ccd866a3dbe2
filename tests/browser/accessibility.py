"""axe-core, run on the page as it stands."""

from axe_playwright_python.sync_playwright import Axe

SERIOUS = ("serious", "critical")


def check_accessibility(page):
    faults = [
        f"{fault['id']}: {node['html'][:200]}"
        for fault in Axe().run(page).response["violations"]
        if fault["impact"] in SERIOUS
        for node in fault["nodes"]
    ]
    assert not faults, "\n".join([page.url, *faults])
