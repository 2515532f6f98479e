"""Files of format 1 open for ever, and give the answers that they gave. Never write these again."""

import json
from pathlib import Path

import numpy as np
import pytest

import hdedge
from hdedge.model.chain import STAGES
from hdedge.model.file import identity

FOLDER = Path(__file__).with_name("format_1")
RECORDS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", RECORDS)
def test_a_released_file_gives_its_answers(name):
    model, record = hdedge.load(FOLDER / f"{name}.hdm"), RECORDS[name]
    rows = record["rows"] if isinstance(record["rows"][0], str) else np.array(record["rows"], np.float32)
    assert identity(model.integer) == record["identity"]
    assert model.scores(rows).tolist() == record["scores"]
    assert [np.array(model.labels)[row].tolist() for row in model.predict(rows)] == record["labels"]


def test_every_stage_is_in_a_released_file():
    held = {type(stage) for name in RECORDS for stage in hdedge.load(FOLDER / f"{name}.hdm").integer.stages}
    assert held == set(STAGES)
