from brixel_site.demo.lab import DemoLab


def citrus_photos(lab: DemoLab) -> None:
    pass  # TO BE WRITTEN
