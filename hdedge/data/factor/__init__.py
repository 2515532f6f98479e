"""What FactorHD reads: taxonomies, scenes and images."""
