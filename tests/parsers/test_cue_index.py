import random

from envtriage_parsers.errors.catalogue import wordings
from envtriage_parsers.errors.cue_index import CueIndex

PHRASES = [wording.cues[0] for wording in wordings()]
INDEX = CueIndex(PHRASES)


def test_every_phrase_is_found_wherever_it_starts_and_ends():
    for number, phrase in enumerate(PHRASES):
        for before in ("", "a", "é", "中", "😀", "\ud800"):
            assert number in INDEX.candidates(before + phrase), phrase


def test_other_text_leaves_few_candidates():
    noise = "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyz.:_", k=5000))
    assert len(INDEX.candidates(noise)) < len(PHRASES) / 10
