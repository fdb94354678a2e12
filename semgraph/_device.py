"""Which device torch runs on."""

import torch


def choose_device(device: str) -> torch.device:
    """Resolve ``"auto"`` to CUDA if there is one, and check that any other name works."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=device)
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device={device!r} is not available here; use 'auto' or 'cpu'. The cause: {error}"
        ) from error
    return torch.device(device)
