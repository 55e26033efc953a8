"""Tell the patient's results from those of a relative, a donor or a fetus."""

import re

from lib.notes.labs.words import word_set

REACH = 120
OTHERS = word_set(
    """mother mothers father fathers mom mum dad parent parents brother brothers sister sisters
    sibling siblings twin son sons daughter daughters aunt uncle cousin niece nephew grandmother
    grandfather wife husband spouse partner relatives donor maternal fetus foetus fetal foetal"""
)
POSSESSIVE = re.compile(r"['’]s?(?: [\w-]++){0,4} $")
# Notes mostly name relatives as company, or as the source of the history.
COMPANY = re.compile(r"\b(?:by|with|per|to|from|via) (?:(?:his|her|their|the) )?$")
SPEAKING = re.compile(
    r" (?:(?:has|had|was|is|been) )*+(?:of |at |present|say|said|stat|tell|told|think|recall"
    r"|not[ie]|report|ask|call|brought|updat|inform|aware|concern|worried|visit|on (?:the )?phone)"
)
# A description may run on past a comma: "father had a cardiomyopathy, EF 15%".
DESCRIBED = re.compile(
    r"[^,()]*+(?:$|, (?:his|her|their) )|:| \((?![^)]*\))"
    r"|,? (?:who|whose|also|died|with|ha[sd]|(?:is |was )?on)\b"
)
# A name, role or age: "daughter (a donor)", "brother, 54,".
WHO = re.compile(r" \([^()]*+\)|, (?:aged? )?\d\d?,")
BACK_TO_PATIENT = re.compile(r"[.!?](?!\d)|[;\n]|\b(?:patient|pt|own|labs|bloods)\b")


def of_another_person(text: str, people: list[tuple[int, int]], name: int) -> bool:
    """Whether the sentence has turned to someone else by the lab's name at `name`.

    `people` are the spans where the text has named one of `OTHERS` so far.
    """
    for start, end in people[-3:]:
        if name - end > REACH or BACK_TO_PATIENT.search(text, end, name):
            continue
        if POSSESSIVE.match(text, end, name):
            return True
        if who := WHO.match(text, end, name):
            end = who.end()
        aside = COMPANY.search(text, max(start - 12, 0), start) or SPEAKING.match(text, end)
        if not aside and DESCRIBED.match(text, end, name):
            return True
    return False
