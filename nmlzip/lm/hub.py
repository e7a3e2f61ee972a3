"""Find a language model's folder: one that the user names, or one in the cache of the Hugging Face hub."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from nmlzip.lm.architecture import LanguageModelError, read_architecture, read_json

_NAME: Final = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_WEIGHTS: Final = "model.safetensors"
_SHARDS: Final = "model.safetensors.index.json"
_TOKENIZER: Final = "tokenizer.json"  # it is fetched last, so a folder that has it is complete


def require(*modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise LanguageModelError(f"a language model needs the {module} package; install nmlzip's extra: nmlzip[lm]")


def is_hub_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def label_of(name: str) -> str:
    """The rest of a folder's path is nobody else's business."""
    return os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name


def at_hand(name: str) -> list[Path]:
    """The folder of this name, or else the revisions of this model in the cache, the current one first."""
    if os.path.isdir(name):
        return [Path(name).resolve()]
    if os.path.exists(name) or not is_hub_name(name):
        raise LanguageModelError(f"{name!r} is neither a folder nor the name of a model on the hub")
    require("huggingface_hub")
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    main = home / "refs" / "main"
    current = main.read_text().strip() if main.exists() else None
    folders = [path.parent for path in home.glob(f"snapshots/*/{_TOKENIZER}")]
    folders = [folder for folder in folders if any(folder.glob("model*.safetensors"))]
    return sorted(folders, key=lambda folder: (folder.name != current, folder.name))


def obtain(name: str) -> Path:
    """For compressing. What is at hand is never updated, since earlier files need it as it is."""
    return next(iter(at_hand(name)), None) or _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        folder = Path(hf_hub_download(name, "config.json")).parent
        read_architecture(folder)  # before the weights, which are large
        try:
            hf_hub_download(name, _WEIGHTS)
        except EntryNotFoundError:
            for shard in sorted({*read_json(Path(hf_hub_download(name, _SHARDS)))["weight_map"].values()}):
                if shard.endswith(".safetensors"):
                    hf_hub_download(name, shard)
        hf_hub_download(name, _TOKENIZER)
    except LanguageModelError:
        raise
    except Exception as error:  # the client lets those of its HTTP library through, and that changes
        cause = str(error).strip().partition("\n")[0]
        raise LanguageModelError(f"{name} is no folder here, and cannot be fetched from the hub: {cause}") from error
    return folder
