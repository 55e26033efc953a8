"""Score the lab reader on the MTSamples notes: python benchmarks/lab_reader.py FOLDER

Each mention of "BUN" or "creatinine" is model-labelled with the first value that it reports, or
with none. The reader's answer is its first value of that analyte between the mention and the
next one, within 150 characters. Later values of a trend, other names and other analytes have no
labels and are not scored. The reader was written with these notes in view, so this is not a
held-out score.
"""

import sys
import time
from pathlib import Path

import pandas as pd

from lib.notes.labs import LabReader

REACH = 150


def answers(texts: pd.Series, mentions: pd.DataFrame, reader: LabReader) -> pd.DataFrame:
    """The mentions, with the reader's value beside each label."""
    mentions = mentions.sort_values(["id", "start"])
    following = mentions.groupby(["id", "analyte"])["start"].shift(-1)
    ends = following.fillna(float("inf")).clip(upper=mentions["start"] + REACH)
    read = []
    for mention, end in zip(mentions.itertuples(), ends, strict=True):
        values = [
            float(lab.value.replace(",", "."))
            for lab in reader.read(texts[mention.id])
            if lab.analyte == mention.analyte and mention.start < lab.start < end
        ]
        read.append(values[0] if values else float("nan"))
    return mentions.assign(read=read)


def main(folder: Path) -> None:
    texts = pd.read_csv(folder / "notes.csv.gz", index_col="id")["text"]
    reader = LabReader()
    scored = answers(texts, pd.read_csv(folder / "lab_mentions.csv"), reader)
    right = (scored["read"] == scored["value"]).sum()
    labelled, read = scored["value"].count(), scored["read"].count()
    print(f"recall {right / labelled:.1%} ({right} of {labelled} model-labelled values)")
    print(f"precision {right / read:.1%} ({right} of {read} values read)")
    started = time.process_time()
    for text in texts:
        reader.read(text)
    seconds = (time.process_time() - started) * 10_000 / len(texts)
    print(f"{seconds:.1f} s for 10,000 notes of {texts.str.len().mean():,.0f} characters")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
