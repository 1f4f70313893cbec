"""Refuses other libraries' patterns, which .NET's rules would print as nonsense or as another value."""

import re
from functools import lru_cache

from inkrun.errors import TemplateError

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.""")
_DATE_FAULTS = {
    r"%.*%|.%": "write it like 'yyyy-MM-dd'",
    r"YY|DD|EEE|\b(Y|Do?)\b|:SS": "years are yyyy, days dd, weekdays dddd and seconds ss",
    r"mmm|[yd][-./]?m|(?<![:hHm])m+[-./]?[yd]|[hH]:MM|MM:s": "months are MM, and minutes mm",
    r"[ms] ?[aA]$": "AM and PM are tt",
    r"[wW]{2}|(?<![A-Za-z])(Q+|[wW]$)(?![A-Za-z])": "it has no letter for a week or a quarter; put words in quotes",
    r"LLL|uuuu|kk|SSS|XXX": "months are MMM, years yyyy, hours HH, milliseconds fff and an offset zzz",
    r"([^\W\d_dfFghHKmMstyz])\1|(tt|gg|\b[TJj])[-./]M": (
        "its letters are the same in every language, as in 'dd.MM.yyyy'; put words in quotes"
    ),
    r"[dfghmsty][a-ceijln-ru-x]|[a-ceijln-ru-x][dfghmsty]": "put words in quotes, or use 'd' (short) or 'D' (long)",
}
_STANDARD_NUMBER = re.compile(r"[A-Za-z]\d*")
_FOREIGN_NUMBER = re.compile(r"^[^0#]+$|[%{][^ ]*[df]\}?$|\.\d+f|\.[0#]+,[0#]|^0[1-9]\d*d$")
_LOCAL_NUMBER = re.compile(r"(0,[0#]+|#,00+|#,##)(?![0#.,])|\.#+0")  # 0,00 and #.##0, but #,# and #,0 are .NET's


@lru_cache(maxsize=256)
def check_date_pattern(pattern: str) -> None:
    if len(pattern) > 1:
        bare = _QUOTED.sub("_", pattern)
        for fault, cure in _DATE_FAULTS.items():
            if re.search(fault, bare):
                raise TemplateError(f"{pattern!r} is not a .NET date pattern; {cure}")


@lru_cache(maxsize=256)
def check_number_pattern(pattern: str) -> None:
    bare = _QUOTED.sub("_", pattern)
    is_local = _LOCAL_NUMBER.search(bare) or "#'#" in pattern
    if is_local or (not _STANDARD_NUMBER.fullmatch(pattern) and _FOREIGN_NUMBER.search(bare)):
        raise TemplateError(
            f"{pattern!r} is not a .NET number pattern; write number(2), or a pattern like '#,##0.00', "
            "whose comma and point the locale replaces"
        )
