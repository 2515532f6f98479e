"""Short ways to export a model and to check it."""

from random_models import random_rows

from hdedge.backends.bundle import write_bundle
from hdedge.targets.catalog import find_target
from hdedge.targets.rows import rows_for
from hdedge.targets.runs import check
from hdedge.targets.target import Tools


def c_bundle(model, folder, name="m"):
    return write_bundle(model, folder, name, ["c"])


def verdict_of(bundle, target="host", cc=None, real=None, most_rows=None):
    rows = rows_for(bundle.model, random_rows(bundle.model) if real is None else real)
    return check(find_target(target), bundle, rows, Tools(cc=cc), most_rows)


def assert_exact(bundle, *arguments, **options):
    verdict = verdict_of(bundle, *arguments, **options)
    assert verdict.ok, verdict
