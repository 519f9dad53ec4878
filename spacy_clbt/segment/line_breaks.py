"""Line breaks in Chinese and Japanese, which may fall anywhere and stand for no space."""

import numpy as np
from numpy.typing import NDArray

from .clusters import Kind, Paragraph

# A paragraph with a longer line was not wrapped, so a short line in it was meant to end.
_WIDEST_WRAP = 60
_OPENS_LIST, _ENDS_NUMBER = "：", ("、", "．")


def unwrapped(paragraph: Paragraph) -> tuple[Paragraph, NDArray[np.intp]]:
    """Without the line breaks between two such characters.

    With it come the clusters after what may be a heading. Each starts a sentence, unless it goes
    on a word.
    """
    kinds, forms = paragraph.kinds, paragraph.forms
    kept, after_headings = np.ones(len(kinds), bool), np.zeros(len(kinds), bool)
    breaks = np.flatnonzero((kinds == Kind.WRAP) | (kinds == Kind.BREAK))
    is_unspaced = (kinds >= Kind.HAN) & (kinds <= Kind.KATAKANA)
    if not (len(breaks) and is_unspaced.any()):
        return paragraph, after_headings.nonzero()[0]
    is_mark = (kinds == Kind.PAUSE) | (kinds == Kind.STOP)
    is_narrow = np.diff(breaks, prepend=0, append=len(kinds)).max() <= _WIDEST_WRAP
    for start, i in zip([0, *breaks.tolist()], breaks.tolist(), strict=False):
        goes_on = is_unspaced[i + 1] or (is_unspaced[i - 1] and is_mark[i + 1])
        is_item = forms[i - 1] == _OPENS_LIST or "".join(forms[i + 2 : i + 3]) in _ENDS_NUMBER
        if goes_on and kinds[i - 1] != Kind.STOP and not is_item:
            is_prose = kinds[i] == Kind.WRAP or is_mark[i - 1] or is_mark[i + 1]
            kept[i] = False
            after_headings[i + 1] = not (is_prose or (is_narrow and is_mark[start:i].any()))
    written = tuple(np.array(forms, object)[kept])
    columns = paragraph.starts[kept], paragraph.ends[kept], written, kinds[kept]
    return Paragraph(*columns, paragraph.codes[kept]), after_headings[kept].nonzero()[0]
