"""One self-contained HTML page on a model: how well it answers, and what it costs."""

from collections.abc import Mapping

from hdedge.api import Model
from hdedge.backends.templates import render
from hdedge.data.dataset import Dataset
from hdedge.model.summary import summarize
from hdedge.report.costs import device_costs
from hdedge.report.mistakes import label_results

HEADLINE = {
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "subset_accuracy": "exact match",
    "balanced_accuracy": "balanced accuracy",
    "hamming_accuracy": "Hamming accuracy",
    "p_at_1": "precision at 1",
}


def report_page(model: Model, dataset: Dataset, metrics: Mapping[str, float], title: str) -> str:
    labels, confusions = label_results(model, dataset)
    return render(
        "report.html.j2",
        title=title,
        rows=len(dataset),
        model=summarize(model.integer),
        headline={name: metrics[key] for key, name in HEADLINE.items()},
        labels=labels,
        confusions=confusions,
        costs=device_costs(model.integer, dataset.features),
    )
