"""A folder of scans, made ready for an imaging study."""

from functools import reduce

from brixel.formats.scan_folder import ScanFolder
from brixel.imaging.contest import Contest, Showing
from brixel.imaging.extract import extract
from brixel.imaging.view import FruitView
from brixel.pipelines.imaging_study import ScanSet
from brixel.pipelines.scans import for_each_view, sides_together, spectra_of
from brixel.progress import Progress, silent
from brixel.readings import attach


def scan_set(folder: ScanFolder, source: str = "", progress: Progress = silent) -> ScanSet:
    extracts = for_each_view(folder.scans, extract, progress)

    def revisit(indices: list[int], contest: Contest, stage: Progress) -> list[list[Showing]]:
        wanted = {(extracts[index].source, extracts[index].name) for index in indices}
        sources = {source for source, _ in wanted}
        groups = sides_together(folder.scans)
        needed = [group for group in groups if sources & {scan.cube.source for scan in group}]

        def show(view: FruitView) -> list[Showing]:
            return contest(view) if (view.scan.cube.source, view.name) in wanted else []

        shown = for_each_view([scan for group in needed for scan in group], show, stage)
        return [showings for showings in shown if showings]

    labelled = reduce(attach, folder.readings, spectra_of(extracts, "none", source))
    return ScanSet(extracts, labelled, revisit)
