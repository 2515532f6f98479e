"""Text to word counts. Needs only the standard library, so that a bundle can carry a copy.

A word is a run of ASCII letters, digits and bytes above 127, with ASCII letters folded to lower case.
The punctuation and spaces of U+0080-00BF, U+2000-207F and U+3000-303F separate words too. It works on
bytes, so invalid UTF-8 is just more letters.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

MAX_COUNT = 63

_WIDE_PUNCTUATION = re.compile(rb"(?:\xc2|\xe2[\x80\x81]|\xe3\x80)[\x80-\xbf]")
_WORD = re.compile(rb"[a-z0-9\x80-\xff]+")


def split_words(text: bytes) -> list[bytes]:
    return _WORD.findall(_WIDE_PUNCTUATION.sub(b" ", text).lower())


@lru_cache(maxsize=2**17)
def hash_word(word: bytes) -> int:
    """The top 31 bits of the word's 32-bit FNV-1a."""
    state = 0x811C9DC5
    for byte in word:
        state = ((state ^ byte) * 0x01000193) & 0xFFFFFFFF
    return state >> 1


def count_words(text: bytes, vocabulary: Mapping[int, int], prefix: int, max_words: int) -> dict[int, int]:
    """Count the first `max_words` different known words, by id. `vocabulary` maps hashes to ids.

    Only a word's first `prefix` bytes are hashed, which is a crude stemmer that costs no flash.
    """
    counts: dict[int, int] = {}
    for word in split_words(text):
        known = vocabulary.get(hash_word(word[:prefix]))
        if known is not None and (known in counts or len(counts) < max_words):
            counts[known] = min(counts.get(known, 0) + 1, MAX_COUNT)
    return counts
