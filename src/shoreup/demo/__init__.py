"""The demo: printed digits as the source, handwritten digits as the target."""
