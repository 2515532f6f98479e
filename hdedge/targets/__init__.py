"""Where a bundle runs, and the parity checks and measurements made there."""
