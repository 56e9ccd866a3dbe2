from brixel_site.demo.lab import DemoLab


def second_season(lab: DemoLab) -> None:
    pass  # TO BE WRITTEN
