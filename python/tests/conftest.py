import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def households(tmp_path, monkeypatch):
    """The rule file of a copy of the household fixture, on its first night."""
    monkeypatch.setenv("NIGHT", "1")
    ignore = shutil.ignore_patterns("out", "*.db*")
    return shutil.copytree(ROOT / "fixtures/households", tmp_path / "households", ignore=ignore) / "rules.toml"
