"""The SigLIP model on ONNX Runtime: fetching it, converting it and running its two towers."""
