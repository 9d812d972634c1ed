"""Plain Python. Under `slow`, the function `planted` does its work `times` times."""

import json
import random
import re
from collections import Counter

from scalesweep import Trial


def tokenize(text: str, times: int) -> list[str]:
    for _ in range(times):
        words = [word.strip(".,").lower() for word in text.split()]
    return words


def count_pairs(words: list[str], times: int) -> int:
    for _ in range(times):
        pairs = Counter[tuple[str, str]]()
        for at in range(len(words) - 1):
            pairs[words[at], words[at + 1]] += 1
    return len(pairs)


def checksum(words: list[str]) -> int:
    total = 0
    for word in words:
        for letter in word:
            total = (31 * total + ord(letter)) % 1_000_003
    return total


def find_numbers(text: str, times: int) -> int:
    for _ in range(times):
        count = len(re.findall(r"\d+", text))
    return count


def serialize(words: list[str], times: int) -> int:
    for _ in range(times):
        length = len(json.dumps(words[:4000], indent=1))
    return length


def prepare(planted: str, times: int, variant: str) -> Trial:
    draw = random.Random(0)
    text = " ".join("".join(draw.choices("abcdefgh1.", k=7)) for _ in range(10_000))

    def repeats(function: object) -> int:
        return times if variant == "slow" and function.__name__ == planted else 1

    def run() -> list[int]:
        words = tokenize(text, repeats(tokenize))
        return [
            count_pairs(words, repeats(count_pairs)),
            checksum(words) + checksum(words[::-1]),
            find_numbers(text, repeats(find_numbers)),
            serialize(words, repeats(serialize)),
        ]

    return Trial(run=run)
