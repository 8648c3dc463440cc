"""Meta-training, calibrating and retraining. All of it needs torch."""

import os

# Training runs the engine, and so FAISS beside torch. On macOS each brings an OpenMP library, and the second
# would stop the process. They do not compete, since the engine keeps FAISS on one thread.
os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
