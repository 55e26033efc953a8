"""A saved model's folder: `model.json`, and one safetensors file named by its checksum."""

import hashlib
import json
import os
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

import safetensors.numpy

from lib.errors import InputError
from lib.saved.card import Card, from_format_1
from lib.saved.conflicts import Conflicts
from lib.saved.packing import pack, unpack

FORMAT = 2
MANIFEST = "model.json"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
_START = b'{\n "riskbook_format"'
_STAGE = ".riskbook-unfinished-"


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValueError:
        return None
    return manifest if isinstance(manifest, dict) and "riskbook_format" in manifest else None


def _is_damaged_model(folder: Path) -> bool:
    """Whether `model.json` is one of riskbook's that was cut short, or otherwise spoilt."""
    if not (folder / MANIFEST).is_file():
        return False
    start = (folder / MANIFEST).read_bytes()[: len(_START)]
    return _START.startswith(start) or bool(_weights_in(folder))


def _weights_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("weights-*") if _WEIGHTS.fullmatch(path.name)]


def files_of(folder: Path) -> list[Path]:
    return [folder / MANIFEST, *_weights_in(folder)]


def check_target(folder: Path) -> None:
    """Refuse a place that is not new, empty or a saved model, or that cannot be written."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"{existing} is not a folder that you can write to. Choose another --out.")
    others = [
        path.name
        for path in sorted(folder.glob("*"))
        if not (path.name.startswith(_STAGE) or _WEIGHTS.fullmatch(path.name))
    ]
    if others and not (_manifest(folder) or _is_damaged_model(folder)):
        raise InputError(
            f"{folder} holds {others[0]} and no saved model. Give --out a new or empty folder."
        )


def write(folder: Path, estimator: Any, card: Card, conflicts: Conflicts | None = None) -> None:
    """Killed at any moment, this leaves the earlier model or the new one, whole."""
    check_target(folder)
    arrays: dict[str, Any] = {}
    packed = pack(estimator, arrays)
    learned = pack(conflicts and vars(conflicts), arrays, "conflicts")
    weights = safetensors.numpy.save(arrays)
    name = _weights_name(weights)
    manifest = {
        "riskbook_format": FORMAT,
        "card": card.model_dump(mode="json"),
        "weights": name,
        "estimator": packed,
        "conflicts": learned,
    }
    try:
        _put_in_place(folder, name, weights, json.dumps(manifest, indent=1) + "\n")
    except OSError as error:
        raise InputError(
            f"{folder}: {error.strerror}. The model was not saved, and any earlier one is kept. "
            "Make room, or choose another --out."
        ) from None


def _put_in_place(folder: Path, name: str, weights: bytes, manifest: str) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    near = folder if folder.exists() else folder.parent
    # Not a temporary folder: on Windows its files would stay private, and a model is for sharing.
    stage = near / f"{_STAGE}{uuid.uuid4().hex[:8]}"
    stage.mkdir()
    try:
        (stage / name).write_bytes(weights)
        (stage / MANIFEST).write_text(manifest, encoding="utf-8", newline="\n")
        if not folder.exists():
            stage.rename(folder)
            return
        earlier = _weights_in(folder)
        # The manifest goes last: until it does, the earlier one still names the earlier weights.
        for each in (name, MANIFEST):
            (stage / each).replace(folder / each)
        for path in earlier:
            if path.name != name:
                path.unlink(missing_ok=True)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def read(folder: Path) -> tuple[Any, Card, Conflicts | None, str]:
    """The fitted estimator, its card, its conflicts and its checksum."""
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a saved model: it has no {MANIFEST}. "
            "Give a folder that `riskbook fit --out` wrote."
        )

    def damaged(problem: str) -> InputError:
        return InputError(f"{folder} is damaged: {problem}. Copy the folder again, or refit it.")

    manifest = _manifest(folder)
    if not manifest:
        raise damaged(f"{MANIFEST} is not as riskbook writes it")
    version = manifest["riskbook_format"]
    if version not in (1, FORMAT):
        raise InputError(
            f"{folder} is in saved-model format {version!r}, and this version "
            f"of riskbook reads formats 1 to {FORMAT}. Upgrade riskbook."
        )
    name = str(manifest.get("weights"))
    if not (_WEIGHTS.fullmatch(name) and (folder / name).is_file()):
        raise damaged("its safetensors file is missing")
    weights = (folder / name).read_bytes()
    if _weights_name(weights) != name:
        raise damaged(f"{name} does not match its checksum")
    try:
        card = Card.model_validate(
            from_format_1(manifest["card"]) if version == 1 else manifest["card"]
        )
        arrays = safetensors.numpy.load(weights)
        estimator = unpack(manifest["estimator"], arrays)
        learned = unpack(manifest.get("conflicts"), arrays)
        conflicts = Conflicts(**learned) if learned else None
        if estimator.outcomes_ != list(card.outcomes):
            raise ValueError("the outcomes differ from the card's")
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        reason = " ".join(repr(error).split())[:200]
        raise damaged(f"{MANIFEST} does not describe a model ({reason})") from error
    # The manifest names the weights by their own checksum.
    checksum = hashlib.sha256(json.dumps(manifest).encode()).hexdigest()[:12]
    return estimator, card, conflicts, checksum
