"""Whether PyTorch finds a device. A child process asks, so that the caller keeps no PyTorch in memory."""

from intently.errors import Invalid
from intently.process import children
from intently_models.artifact.extra import INSTALL_EXTRA, has_pytorch


def require_pytorch() -> None:
    if not has_pytorch():
        raise Invalid(f"Training needs PyTorch and transformers. Run `{INSTALL_EXTRA}`.")


def require_device(device: str | None) -> None:
    if device not in (None, "cpu"):
        require_pytorch()
        if complaint := children.run_check(__name__, device, seconds=600):
            raise Invalid(complaint)


if __name__ == "__main__":
    from intently_models.training.loop import choose_device

    children.check(choose_device)
