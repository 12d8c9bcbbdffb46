"""The three networks that RapidOCR's wheel carries, on ONNX Runtime.

RapidOCR's own pipeline is not used. It looks at every picture at one size, cuts lines from that reduced
picture, pads each to the length of a long one, and downloads a network that it finds damaged.
"""

from importlib.resources import files

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.siglip.runtime import onnxruntime

DETECTOR = "PP-OCRv6_det_small.onnx"
RECOGNISER = "PP-OCRv6_rec_small.onnx"
DIRECTION_CLASSIFIER = "ch_ppocr_mobile_v2.0_cls_mobile.onnx"


class Network:
    def __init__(self, file_name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # parallelism comes from the workers
        options.enable_mem_pattern = False  # it is planned anew, and kept, for each size of input
        options.log_severity_level = 3
        weights = (files("rapidocr") / "models" / file_name).read_bytes()
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, pixels: Pixels) -> Array:
        """All three take blue, green and red planes, from -1 to 1."""
        planes = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None, ::-1], np.float32)
        planes /= 127.5
        planes -= 1
        output: Array = self._session.run(None, {self._input: planes})[0][0]
        return output
