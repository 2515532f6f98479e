"""Word vectors, and their hypervectors as the paper makes them."""

from pathlib import Path
from typing import Any

import numpy as np

from hdedge.errors import InputError
from hdedge.model.bits import BitMatrix
from hdedge.model.stage import Array
from hdedge.model.tokenizer import split_words

TRAIN = "train"
"""In place of a file: train Word2Vec on the texts themselves."""


def word_vectors(source: Path | str, texts: list[bytes], words: list[bytes], prefix: int, seed: int) -> Array:
    """A row for each of `words`: the mean of the vectors of the words that it stands for, or zeros."""
    known = _trained(texts, seed) if source == TRAIN else _read(Path(source))
    places = {word: index for index, word in enumerate(words)}
    sums, counts = np.zeros((len(words), known.vector_size), np.float32), np.zeros(len(words))
    for key, vector in zip(known.index_to_key, known.vectors, strict=True):
        parts = split_words(key.encode("latin-1"))
        if len(parts) == 1 and (place := places.get(parts[0][:prefix])) is not None:
            sums[place] += vector
            counts[place] += 1
    if not counts.any():
        raise InputError(f"{source}: no word of the texts has a vector there")
    found = counts > 0
    sums[found] /= counts[found, None]
    # All vectors share a large mean, which would give every word the same signs.
    sums[found] -= sums[found].mean(axis=0) * (found.sum() > 1)
    return sums


def word_hypervectors(vectors: Array, dim: int, seed: int) -> Array:
    """The random projection of each vector; its signs are the word's hypervector."""
    return vectors @ BitMatrix(dim, vectors.shape[1], seed).signs().T.astype(np.float32)


def _models() -> Any:
    try:
        from gensim import models
    except ImportError:
        raise InputError("word vectors need gensim: pip install gensim") from None
    return models


def _trained(texts: list[bytes], seed: int) -> Any:
    # Latin-1 carries any bytes through gensim's strings. One worker keeps the result to its seed.
    sentences = [[word.decode("latin-1") for word in split_words(text)] for text in texts]
    epochs = int(np.clip(3e6 / sum(map(len, sentences)), 5, 30))  # a small corpus needs more passes
    return _models().Word2Vec(sentences, sg=1, epochs=epochs, min_count=1, workers=1, seed=seed).wv


def _read(path: Path) -> Any:
    """word2vec's text or binary (`.bin`) format, or GloVe's, which lacks the header; also compressed."""
    binary = ".bin" in path.suffixes
    path.open("rb").close()  # lets the system name a missing or unreadable file
    load = _models().KeyedVectors.load_word2vec_format
    for no_header in (False,) if binary else (False, True):
        try:
            return load(str(path.resolve()), binary=binary, no_header=no_header, encoding="latin-1")
        except (ValueError, EOFError, TypeError, IndexError):
            continue
    raise InputError(f"{path}: not word vectors in word2vec's or GloVe's format")
