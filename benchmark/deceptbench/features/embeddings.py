"""A frozen transformer's mean hidden states, kept on disk for each text."""

import random
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceptbench.base import memo
from deceptbench.base.hashing import digest
from deceptbench.features import encoders
from deceptbench.features.encoders import Encoder

# The layers that are read, as shares of the network's depth.
_DEPTHS = (0.25, 0.5, 0.75, 1.0)
# A long text is read in windows of up to 512 tokens, and only so many of them.
_WINDOWS = 8
_SHELVES = 32


def embed(texts: Sequence[str], encoder: Encoder) -> NDArray[np.float32]:
    """A row for each text: the mean over its tokens of each of four layers, side by side."""
    code = memo.source(sys.modules[__name__], encoders)
    key = (code, version("torch"), version("transformers"), encoders.device(), vars(encoder))
    # Loaded only if a text is missing, and not held afterwards: every worker would keep a copy.
    loaded = cache(encoders.load)

    def compute(new: list[str]) -> list[bytes]:
        tokenizer, network = loaded(encoder)
        with encoders.on_device(network):
            return [_mean_states(text, tokenizer, network).tobytes() for text in new]

    found: dict[str, bytes] = {}
    for number, shelf in _shelves(texts):
        found.update(
            zip(shelf, memo.per_text("embeddings", (key, number), shelf, compute), strict=True)
        )
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def _shelves(texts: Sequence[str]) -> list[tuple[int, list[str]]]:
    """The texts in numbered parts, in an order of this call's own.

    Each part has its own lock, so workers that want the same texts divide the work between them
    instead of waiting for the first.
    """
    shelves: dict[int, list[str]] = {}
    for text in texts:
        shelves.setdefault(int(digest(text), 16) % _SHELVES, []).append(text)
    return random.Random().sample(list(shelves.items()), len(shelves))


def _windows(text: str, tokenizer: Any) -> list[list[int]]:
    # What `return_overflowing_tokens` gives for a long text differs between library versions.
    opening, *closing = tokenizer("")["input_ids"]
    tokens = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    size = tokenizer.model_max_length - 1 - len(closing)
    starts = range(0, len(tokens) or 1, size)[:_WINDOWS]
    return [[opening, *tokens[start : start + size], *closing] for start in starts]


def _mean_states(text: str, tokenizer: Any, network: Any) -> NDArray[np.float32]:
    import torch

    states = []
    # One window at a time: in a batch, rounding would depend on the neighbours' lengths.
    for window in _windows(text, tokenizer):
        with torch.inference_mode():
            tokens = torch.tensor([window], device=network.device)
            layers = network(input_ids=tokens, output_hidden_states=True).hidden_states
        read = [layers[round(depth * (len(layers) - 1))][0] for depth in _DEPTHS]
        states.append(torch.cat(read, dim=1))
    embedding: NDArray[np.float32] = torch.cat(states).mean(dim=0).cpu().numpy()
    return embedding
