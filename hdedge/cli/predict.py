import csv
import json
import operator
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hdedge.cli.common import DATA, FILE, json_option

if TYPE_CHECKING:
    from hdedge.api import Model


@click.command("predict")
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("data", type=DATA)
@click.option(
    "--top-k", type=click.IntRange(1), metavar="K", help="The best K labels, in place of the decision."
)
@click.option(
    "--scores", "with_scores", is_flag=True, help="Add all scores or, with --top-k, those labels' own."
)
@json_option
def command(model_path: Path, data: Path, top_k: int | None, with_scores: bool, as_json: bool) -> None:
    """Print each row's labels, one row a line.

    A window model answers once for each window. With --json, `start` is its first sample's row, from 0.

    \b
    Example:
      hdedge predict scene.hdm scene-test.arff.gz --top-k 2 --scores --json
    """
    from hdedge.api import load
    from hdedge.metrics import batches

    model = load(model_path)
    dataset = model.read(data, labelled=False)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for rows in batches(len(dataset), max(model.integer.n_scores, model.integer.schema.n_features // 64)):
        answers = _answers(model, dataset.features[rows], top_k, with_scores)
        if model.factor and as_json:
            answers = map(operator.or_, answers, model.factor.details(dataset, rows))
        for answer in answers:
            if as_json:
                sys.stdout.write(json.dumps(answer) + "\n")
            else:
                writer.writerow([*answer["labels"], *answer.get("scores", ())])


def _answers(model: "Model", features: Any, top_k: int | None, with_scores: bool) -> Iterator[dict[str, Any]]:
    if top_k:
        best, scores = model.ranking(features, top_k)
        labels = best.tolist()
    else:
        labels = [row.nonzero()[0].tolist() for row in model.predict(features)]
        if with_scores:
            scores = model.scores(features)
    for row, positions in enumerate(labels):
        answer: dict[str, Any] = {"labels": [model.labels[position] for position in positions]}
        if model.integer.schema.window:
            answer["start"] = int(features.starts[row])
        yield answer | {"scores": scores[row].tolist()} if with_scores else answer
