"""Where npuscope keeps what it remembers for the user."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return Path(os.environ.get("NPUSCOPE_CONFIG_DIR") or platformdirs.user_config_dir("npuscope"))


def views_folder() -> Path:
    return config_folder() / "views"
