"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_CLASSES = 5_000
MAX_FEATURES = 100_000
MAX_BATCH = 10_000
MAX_IMAGE_PIXELS = 120_000_000
MAX_TEXT_CHARACTERS = 1_000_000
MAX_REQUEST_BYTES = 4_000_000
MAX_NAME_CHARACTERS = 1_000  # an id, a label or a group
MAX_CATEGORIES = 200  # in one column of a table; rarer values share one encoding
MAX_TABLE_BYTES = 2_000_000_000
MAX_ONNX_BYTES = 1_900_000_000  # of the encoders' weights; one ONNX file holds 2 GiB
