from playwright.sync_api import expect

from tests.browser import steps

# The job is only a row here, so that it stands still while the page is looked at.
RUNNING_JOB = """
from apps.catalog.models import Batch
from apps.jobs.models import Job
batch = Batch.objects.get()
type(batch.project).objects.update(simulated=True)
Job.objects.create(
    project=batch.project, name="none", title="Import 24 scans", queue="quick", permission="upload",
    subject_type="catalog.batch", subject_id=batch.pk, state="running", share=0.1)
"""
PROGRESS = "from apps.jobs.models import Job; Job.objects.update(share=0.6, step='Finding fruit')"

DRAW = """async (name) => {
    const figure = {data: [{y: [1, 3, 2], name}, {y: [2, 1, 3], name: "b"}]};
    const source = Object.assign(document.createElement("script"), {type: "application/json"});
    source.textContent = JSON.stringify(figure);
    const element = Object.assign(document.createElement("div"), {className: "plot"});
    element.dataset.plot = "";
    element.append(source);
    document.querySelector(".page").append(element);
    (await import("/static/js/plot.js")).drawPlotsIn(document);
}"""


def test_a_jobs_progress_is_live_and_it_can_be_cancelled(server, page, screenshot):
    steps.first_start(page, server.first_start_link)
    steps.new_batch(page, "Week 23")
    server.python(RUNNING_JOB)
    page.reload()
    expect(page.get_by_text("Simulated data")).to_be_visible()
    cancel = page.get_by_role("button", name="Cancel")
    cancel.focus()
    server.python(PROGRESS)
    expect(page.get_by_text("60% · Finding fruit")).to_be_visible()
    expect(cancel).to_be_focused()
    screenshot(page, "job-running")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Retry")).to_be_visible()


def test_a_plot_draws_under_the_policy_and_keeps_names_as_text(server, page, screenshot):
    name = '<a href="/x">R&D</a> <b>1</b>'
    steps.first_start(page, server.first_start_link)
    page.evaluate(DRAW, name)
    expect(page.locator(".plot[data-drawn] .legendtext").first).to_have_text(name)
    expect(page.locator(".plot .scatterlayer .trace")).to_have_count(2)
    buttons = page.locator(".plot .modebar-btn").evaluate_all(
        "all => all.map(b => b.dataset.title)"
    )
    assert buttons
    assert not [title for title in buttons if "cloud" in title.lower() or "share" in title.lower()]
    screenshot(page, "plot")


def test_the_fixtures_notice_what_the_policy_blocks(server, page, faults):
    page.goto(server.url)
    with page.expect_console_message(lambda message: message.text.startswith("CSP")):
        page.evaluate("document.body.setAttribute('onclick', 'void 0'); document.body.click()")
    assert any(fault.startswith("CSP: script-src") for fault in faults)
    faults.clear()
