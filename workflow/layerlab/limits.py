"""Sizes past which input is refused. docs/data.md lists them."""

ROWS = 5_000_000
COLUMNS = 100_000
CELLS = 100_000_000
FILE_BYTES = 4_000_000_000  # after decompression
CLASSES = 200
DEPTH = 64
PARAMETERS = 20_000_000
NETWORKS = 1_000
SEARCHED_SETTINGS = 100
REPLICATES = 1_000
EPOCHS = 100_000
CONFIG_VALUES = 1_000_000  # with aliases written out
