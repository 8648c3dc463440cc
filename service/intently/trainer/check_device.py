"""Whether PyTorch finds a device. A program, so that the worker can ask without keeping PyTorch in memory."""

from intently.process import children
from intently_models.training.loop import choose_device

if __name__ == "__main__":
    children.check(choose_device)
