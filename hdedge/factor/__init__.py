"""Running and scoring FactorHD models, beneath the Model class."""
