"""Inference on ONNX Runtime, and the export to it."""

from .. import nn  # It switches the runtime's telemetry off before that is imported.
