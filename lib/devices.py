"""Refusing a device that this machine lacks, before any work is done."""

lazy import torch

from lib.errors import InputError


def check_device(device: str) -> None:
    if device == "cpu":
        return
    if device not in ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]:
        raise InputError(
            f"There is no device {device!r} here. Use --device cpu, or cuda with a GPU."
        )
    if not torch.cuda.is_available():
        raise InputError("This PyTorch finds no GPU. Install a CUDA build, or use --device cpu.")
