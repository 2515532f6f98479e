from pathlib import Path

import click

from hdedge.cli.common import DATA, FILE, json_option, print_json, print_table


@click.command("eval")
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("data", type=DATA)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with each label's results, and each stage's cost on a Cortex-M4.",
)
@json_option
def command(model_path: Path, data: Path, report: Path | None, as_json: bool) -> None:
    """Measure a model's accuracy on labelled data.

    \b
    Example:
      hdedge eval scene.hdm scene-test.arff.gz --report scene.html
    """
    from hdedge.api import load

    if report and report.exists() and any(map(report.samefile, (model_path, data))):
        raise click.BadParameter("it would overwrite an input", param_hint="--report")
    model = load(model_path)
    dataset = model.read(data, labelled=True)
    metrics = model.evaluate(dataset)
    if report:
        from hdedge.report import report_page
        from hdedge.storage import write_atomically

        title = f"{model_path.name} on {data.name}"
        write_atomically(report, report_page(model, dataset, metrics, title).encode(errors="replace"))
    if as_json:
        print_json(metrics)
    else:
        rows = metrics.pop("rows")
        print_table(("metric", f"% on {rows:,} rows"), ((key, 100 * value) for key, value in metrics.items()))
