"""Every number of a note, filed under the words beside it and scored by its size."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lib.base.arrays import Array
from lib.notes.labs import LabReader
from lib.notes.reading import NEGATED, Reading, places
from lib.registry.coarse import place_knots

# Passed over on the way back to a number's name: "sodium level was 128".
LINKS = ["of", "is", "was", "are", "were", "at", "to", "about", "approximately", "level", "<", ">"]
SHARE_OF_PATIENTS = 0.03  # that must have a key
FEWEST_PATIENTS = 5  # behind a knot, where privacy asks for no more
MOST_KNOTS = 10
MOST_KEYS = 1000


def lab_reader(analytes: dict[str, Any] | None) -> LabReader:
    """Remembered, since making a reader takes longer than scoring a note."""
    return _remembered_reader(json.dumps(analytes))


@lru_cache(maxsize=8)
def _remembered_reader(analytes: str) -> LabReader:
    return LabReader(json.loads(analytes))


def find_numbers(reading: Reading, reader: LabReader | None) -> pd.DataFrame:
    """A row for the largest number that each note has under each key.

    A key is "sodium #" for the word before, "bp # #" for the second number after it, "# cm" for
    the word after, or an analyte's name. `token` and `name` are the places of the number and that
    word in the reading; a lab value has its `start` in the note instead.
    """
    is_number = ~np.isnan(reading.values)[reading.word]
    at, everywhere = np.flatnonzero(is_number), np.arange(len(reading.word))
    words = [word.removeprefix(NEGATED) for word in reading.words]
    is_name = ~is_number & (places(words, LINKS) < 0)[reading.word]
    before = np.maximum.accumulate(np.where(is_name, everywhere, 0))[at]
    after = np.minimum(at + 1, len(everywhere) - 1)
    numbers_so_far = is_number.cumsum()
    order = numbers_so_far[at] - numbers_so_far[before]

    tables = []
    for form, word, valid in [
        ("{} #", before, is_name[before] & (order == 1)),
        ("{} # #", before, is_name[before] & (order == 2)),
        ("# {}", after, is_name[after] & (reading.clause[after] == reading.clause[at])),
    ]:
        valid &= reading.note[word] == reading.note[at]
        key, used = pd.factorize(reading.word[word[valid]])
        token = at[valid]
        keys = np.array([form.format(words[i]) for i in used], object)
        found = {"note": reading.note[token], "key": keys[key], "token": token, "name": word[valid]}
        tables.append(pd.DataFrame(found | {"size": reading.values[reading.word[token]]}))
    labs = [
        (note, lab.analyte, lab.standard_value, lab.start)
        for note, text in enumerate(reading.texts if reader else [])
        for lab in reader.read(text)  # type: ignore[union-attr]
    ]
    tables.append(pd.DataFrame(labs, columns=["note", "key", "size", "start"]))
    table = pd.concat(tables, ignore_index=True).fillna(-1)
    table = table.astype({"note": int, "token": int, "name": int, "start": int, "size": float})
    table["size"] = table["size"].clip(-1e9, 1e9).astype(np.float32)
    return table.sort_values("size", kind="stable").drop_duplicates(["note", "key"], keep="last")


@dataclass(frozen=True)
class Numbers:
    """The common keys. Each has knots, which turn a size into a normal score.

    A knot is a round number that `min_patients` patients have, or that none has.
    """

    keys: list[str]
    knots: list[Any]  # for each key, its sizes and their scores

    @classmethod
    def learn(cls, found: pd.DataFrame, patients: Array, min_patients: int) -> Self:
        block = max(min_patients, FEWEST_PATIENTS)
        found = found.assign(patient=patients[found["note"]])
        sizes = found.groupby(["key", "patient"])["size"].max()
        users = sizes.groupby("key").size().nlargest(MOST_KEYS)
        keys = sorted(users.index[users >= max(block, SHARE_OF_PATIENTS * len(set(patients)))])
        knots = [place_knots(sizes[key].to_numpy(), MOST_KNOTS, least=block) for key in keys]
        return cls(keys, [[part.tolist() for part in pair] for pair in knots])

    def scored(self, found: pd.DataFrame) -> pd.DataFrame:
        """The rows of known keys, with each one's `column` and `score`."""
        found = found.assign(column=places(found["key"], self.keys)).query("column >= 0")
        sizes, scores = found["size"].to_numpy(), np.zeros(len(found))
        for column, rows in found.groupby("column").indices.items():
            scores[rows] = np.interp(sizes[rows], *self.knots[column])
        return found.assign(score=scores)

    def features(self, scored: pd.DataFrame, notes: int) -> csr_array:
        """Notes by the keys' scores, then by the scores' positive parts, then by flags."""
        score, width = scored["score"].to_numpy(), len(self.keys)
        values = np.concatenate([score, np.maximum(score, 0), np.ones(len(score))])
        rows = np.tile(scored["note"].to_numpy(np.int32), 3)
        columns = np.concatenate(
            [scored["column"].to_numpy(np.int32) + i * width for i in range(3)]
        )
        return csr_array((values, (rows, columns)), (notes, 3 * width))


def absence_of(key: str) -> str:
    """
    >>> absence_of("ejection_fraction"), absence_of("# cm"), absence_of("bp # #")
    ('no value for ejection fraction', 'no number before “cm”', 'no second number after “bp”')
    """
    if "#" not in key:
        return f"no value for {key.replace('_', ' ')}"
    which = "second number" if key.endswith("# #") else "number"
    return f"no {which} {'before' if key.startswith('#') else 'after'} “{key.strip('# ')}”"
