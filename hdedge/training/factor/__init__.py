"""Learned front ends for FactorHD: networks whose output is regressed on a scene's hypervector."""

from dataclasses import replace

import torch

from hdedge.data.dataset import Dataset
from hdedge.data.factor.json import as_taxonomy
from hdedge.data.factor.labels import SceneDataset
from hdedge.errors import InputError
from hdedge.model.chain import IntegerModel
from hdedge.training.factor.images import train_images
from hdedge.training.factor.rows import train_rows
from hdedge.training.options import Options


def train_factorhd(dataset: Dataset, options: Options, device: torch.device) -> IntegerModel:
    taxonomy = as_taxonomy(options.taxonomy)
    options = replace(options, taxonomy=dict.fromkeys(taxonomy.labels))  # a checkpoint depends on the content
    if isinstance(dataset, SceneDataset):
        return train_images(dataset, taxonomy, options, device)
    if options.superpose or options.image_size:
        raise InputError("superpose and image_size are for images, and these are rows of features")
    return train_rows(dataset, taxonomy, options, device)
