"""Intently's engine, networks and training."""

import os

# ONNX Runtime reads it when it is imported. Queries are nobody's business but their owner's.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
