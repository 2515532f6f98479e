from pathlib import Path

import click

from hdedge.cli.common import FILE, json_option, print_json, print_table


@click.command("eval")
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("data", type=FILE)
@json_option
def command(model_path: Path, data: Path, as_json: bool) -> None:
    """Measure a model's accuracy on labelled data.

    \b
    Example:
      hdedge eval scene.hdm scene-test.arff.gz
    """
    from hdedge.api import load
    from hdedge.data import read_matching
    from hdedge.metrics import evaluate

    model = load(model_path)
    dataset = read_matching(data, model.integer.schema, labelled=True)
    metrics = evaluate(model.integer, dataset, model.scores)
    if as_json:
        print_json(metrics)
    else:
        rows = metrics.pop("rows")
        print_table(("metric", f"% on {rows:,} rows"), ((key, 100 * value) for key, value in metrics.items()))
