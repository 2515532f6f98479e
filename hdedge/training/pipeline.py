"""From a data set to an integer model."""

from dataclasses import replace

from hdedge.data.dataset import Dataset
from hdedge.errors import InputError
from hdedge.model.learner import calibrate
from hdedge.model.stage import Array
from hdedge.training.factor import train_factorhd
from hdedge.training.hardware import training_device
from hdedge.training.inputs import Inputs, fit_inputs
from hdedge.training.options import Options
from hdedge.training.paper import train_paper
from hdedge.training.search import Training, train_learned
from hdedge.training.split import split_rows


def train(
    dataset: Dataset, options: Options, inputs: Inputs | None = None, split: tuple[Array, Array] | None = None
) -> Training:
    """A caller with an input stage of its own gives `inputs`, and perhaps the fitting and validation rows."""
    if dataset.labels.nnz == 0:
        raise InputError("no row has a label, so there is nothing to learn")
    if options.method == "factorhd":
        with training_device(options.device) as device:
            return Training(train_factorhd(dataset, options, device), ())
    counts = tuple(dataset.labels.sum(axis=0).tolist())
    dataset = replace(
        dataset, schema=replace(dataset.schema, label_counts=counts, training_rows=len(dataset))
    )
    inputs = inputs or fit_inputs(dataset, options)
    split = split or split_rows(dataset, options.seed)
    with training_device(options.device) as device:
        if options.recipe == "paper":
            training = Training(train_paper(inputs, dataset, split, options, device))
        else:
            training = train_learned(inputs, dataset, split, options, device)
    return replace(training, model=calibrate(training.model, dataset.features))
