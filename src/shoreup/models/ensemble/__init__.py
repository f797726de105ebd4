"""The default model: a pool of frozen experts, corrected by a Gaussian process. docs/method.md explains it."""
