"""The demo's data folder, which is never a real installation's."""

import os
from pathlib import Path

from brixel.errors import InputError
from brixel_site import installation

# Lists the chapters that are loaded, and marks the folder as the demo's.
RECORD_NAME = "demo-chapters.txt"


def demo_folder() -> Path:
    folder = installation.data_folder("demo")
    if os.environ.get("BRIXEL_DATA_DIR"):
        folder /= "demo"
    record = folder / RECORD_NAME
    if not record.exists() and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        cause = "it is in use, and not by the demo; set BRIXEL_DATA_DIR to another folder"
        raise InputError(cause, str(folder))
    installation.create_private(folder)
    record.touch()
    return folder
