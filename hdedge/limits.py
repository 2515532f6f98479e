"""The sizes past which hdedge refuses a job. Each keeps an integer in range or memory bounded."""

from dataclasses import dataclass

from hdedge.errors import InputError


@dataclass(frozen=True)
class Limit:
    what: str
    most: int

    def check(self, count: int) -> None:
        if count > self.most:
            raise InputError(f"{count:,} {self.what} are past the limit of {self.most:,}")


COLUMNS = Limit("columns", 2**18)
TABLE_FEATURES = Limit("table features", 2**17)
SPARSE_FEATURES = Limit("sparse features", 2**24)
ROW_SLOTS = Limit("non-zero features in one row", 2**16 - 1)
LABELS = Limit("labels", 2**22)
LABEL_SETS = Limit("label sets", 2**16)
DIMENSIONS = Limit("dimensions", 2**16)
MATRIX_BITS = Limit("weights in one matrix", 2**33)
BLOCKS = Limit("ConvHD blocks", 16)
CHANNELS = Limit("ConvHD channels", 512)
TAPS = Limit("ConvHD kernel taps", 1023)
SPARE_LABELS = Limit("spare labels", 2**12)
WINDOW_SAMPLES = Limit("samples in a window", 2**14)
WINDOW_CHANNELS = Limit("sensor channels", 2**10)
TRAINED_WEIGHTS = Limit("weights to train", 2**30)  # training holds 16 bytes for each
