import numpy as np
import pytest


@pytest.fixture
def save(tmp_path):
    """`save("a.csv", text)` writes exactly that text, or those bytes, and gives the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def rows():
    """A dataset's features as lists, with None for a missing value."""

    def as_lists(dataset):
        features = getattr(dataset, "features", dataset)
        if isinstance(features, list):
            return features
        assert features.dtype == np.float32
        dense = features.toarray() if hasattr(features, "toarray") else features
        return [[None if np.isnan(value) else value for value in row] for row in dense.tolist()]

    return as_lists


@pytest.fixture
def labels():
    """Each row's label names. One that the schema lacks is `new`, and an unknown one starts with `?`."""

    def as_names(dataset):
        present = dataset.labels.toarray()
        unknown = np.zeros_like(present) if dataset.unknown is None else dataset.unknown.toarray()
        assert not (present & unknown).any()
        names = [*dataset.schema.labels, *["new"] * (present.shape[1] - len(dataset.schema.labels))]
        return [
            ["?" * int(unsure[at]) + names[at] for at in np.flatnonzero(has | unsure)]
            for has, unsure in zip(present, unknown, strict=True)
        ]

    return as_names
