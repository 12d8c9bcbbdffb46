"""ONNX Runtime, without the usage reports that its official builds send to Microsoft by default."""

import os

# Read once, as the runtime loads. Its `disable_telemetry_events` would come after the first report.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime"]
