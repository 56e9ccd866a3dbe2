from brixel_site.demo.lab import DemoLab


def decisions(lab: DemoLab) -> None:
    pass  # TO BE WRITTEN
