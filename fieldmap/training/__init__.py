"""Networks, training data and the papers' methods. The only code that imports torch."""

import os

# NNCF, the ONNX Runtime that it measures with, and the model hub's client all report their use otherwise.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
