"""A reader pays what the page says, and a program what the XML says. The two must agree."""

import re
import unicodedata
from decimal import Decimal

from iso4217 import Currency

from inkrun.errors import DataError
from inkrun.formats.currencies import stands_for
from inkrun.write.pdfium import page_texts

_HYPHENS = dict.fromkeys(map(ord, "\x02\ufffe‐‑‒–−"), "-")  # the first two are PDFium's, at the end of a line
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f]")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}(?!\d))")
# Digits in thousands or lakhs, and then decimals. The look-ahead finds overlapping ones, since a plain space may be
# either a mark or a gap: "2 380,00" is also 2 pieces for 380,00.
_AMOUNT = re.compile(
    r"(?<!\d)(?<!\d[-/.,'’])(?=(((?!0)\d{1,3}(?:[.,'’ ]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d+)"
    r"(?:[.,](\d\d?))?)(?![-/.,'’]?\d| ?%))"
)
_PART_BEFORE, _PART_AFTER = re.compile(r"(\w|\w[-/]|\d[.,])\Z"), re.compile(r"\w|[-/]\w|[.,]\d")
_REACH = 120  # characters on either side of an amount that may be its label

_CODES = "|".join(currency.code for currency in Currency if currency.code not in ("ALL", "TOP"))  # those are words
_SYMBOL = rf"(?:[$£¥\u20a0-\u20bf]|(?<![^\W\d])(?:{_CODES}|kr|zł|Kč|Ft|lei)(?![^\W\d]))"
# A symbol with a space on each side, between two figures, may belong to either.
_SYMBOL_BEFORE = re.compile(rf"({_SYMBOL})-?\Z|(?<!\d)(?<!\d )({_SYMBOL}) -?\Z")
_SYMBOL_AFTER = re.compile(rf"(?:[.,]-+)? ?({_SYMBOL})(?! ?-?\d)")
# Dutch bookkeepers write a minus as -/-.
_MINUS_BEFORE = re.compile(rf"(?:(?<!-)-|-/- )(?:[A-Z]{{0,2}}{_SYMBOL}\.? ?)?\Z")
_MINUS_AFTER = re.compile(rf"(?: ?{_SYMBOL})?(?:-(?![-\w])| -/-(?! ?(?:{_SYMBOL}|\d)))")
_NO_CENTS = re.compile(r"(?<=\d)([.,])(?:[-—]{1,2}|=)(?![-\w])")
# These may mean a minus, or be only punctuation or a label.
_HINT_BEFORE = re.compile(rf"[-(] ?(?:[A-Z]{{0,2}}{_SYMBOL}\.? ?)?\Z")
_HINT_AFTER = re.compile(rf"(?: ?{_SYMBOL})? ?(?:-\Z|CR\b|Cr\b)")
_CREDIT = re.compile(
    r"cr[eé]dit(?! card| transfer)|refund|overpa|your favou?r|guthaben|gutschrift|erstatt|überzahl|ihren gunsten"
    r"|avoir|rembours|votre faveur|tegoed|terug|te ontvangen|rimbors|reembols|a (?:su )?favor",
    re.IGNORECASE,
)
# A line that holds only such a label and a figure. With further words it may be about a discount or an instalment.
_TO_PAY = (
    r"(?:amount|balance|total|total amount) (?:now )?(?:due|payable|to pay)|(?:please|left to|to) pay"
    r"|amount (?:outstanding|owing)|(?:now|payment) due|net payable|remaining balance"
    r"|(?:noch )?(?:zu (?:be)?zahlen|einzuzahlen|zu überweisen|zu begleichen)(?:der (?:rest|gesamt)?betrag)?"
    r"|(?:zahl|zahlungs|einzahlungs|überweisungs)betrag|bitte (?:überweisen|(?:be)?zahlen) sie|zahlbar|(?:noch )?offen"
    r"|(?:fälliger|offener|verbleibender) (?:rest)?betrag|rest(?:betrag|forderung|zahlung)"
    r"|schlusszahlung(?:sbetrag)?|auszahlungsbetrag|auszuzahlen(?:der betrag)?|rest(?:summe|honorar)"
    r"|(?:fällige|offene|verbleibende) (?:rest)?(?:forderung|summe)"
    r"|(?:(?:net|reste|total|montant|solde) )?[àa] (?:payer|régler)"
    r"|(?:(?:montant|solde|total|somme|net) ){1,2}(?:restant )?(?:d[ûu]e?|[àa] (?:payer|régler))|rest(?:ant|e) d[ûu]"
    r"|(?:(?:totaal|saldo|restant|resteert) )?(?:door u )?(?:nog )?te (?:betalen|voldoen)(?: bedrag| saldo)?"
    r"|(?:openstaand|resterend|verschuldigd) (?:bedrag|saldo)|resteert|restantbedrag"
    r"|(?:totale )?da pagare|importo dovuto|total a pagar|do zapłaty|att betala"
)
_VAT_NAME = r"vat|tax|btw|tva|iva|moms|alv|dph|ddv|pdv|pvm|pvn|áfa|φπα|mwst|ust|(?:umsatz|mehrwert)steuer"
_NAMES_VAT = re.compile(rf"(?i)(?<![^\W\d])(?:{_VAT_NAME})(?![^\W\d])")
_VAT = rf"(?:\d\d?(?:[.,]\d\d?)? ?% )?(?:{_VAT_NAME})\.?"
_WITH_VAT = rf"ttc|tvac|brutto|(?:in[ck]l?\.?|inklusive|including) {_VAT}"
_WITHOUT_VAT = rf"ht|htva|netto|(?:ex(?:[ck]l?)?\.?|exklusive|excluding|before|ohne) {_VAT}"
_GROSS = (
    r"(?:rechnungs|gesamt|end|brutto)(?:betrag|summe)|brutto|(?:invoice|grand) total|gross(?: total| amount)?"
    r"|factuur(?:bedrag|totaal)|totaa?l|totale|summe|gesamt|(?:gesamt)?forderung|solde|saldo|balance"
)
_NET = (
    rf"(?:{_GROSS}|zwischensumme|entgelt|betrag) \(?(?:{_WITHOUT_VAT})\)?"
    r"|netto(?:betrag|summe|entgelt|wert)?|zwischensumme|sub[- ]?totaa?l|nett?(?: total| amount| value)?"
    r"|total net|taxable amount|imponibile|base imponible"
)
# Here a plain space is a mark: "Total TTC 1 900,00" is not one piece for 900,00.
_SPACED_TOTAL = re.compile(
    rf"(?im)^ *(?:{_GROSS}|montant) \(?(?:{_WITH_VAT})\)?[: ]*\d{{1,3}}(?: \d{{3}})+(?=[.,]\d\d[^\d\n]*$)"
)
_DAY = r"\d{1,4}[-./]\d\d?[-./]\d{0,4}|\d\d?(?:\.|er)? [^\W\d]+\.? \d{4}|[^\W\d]+\.? \d\d?, \d{4}"
_BY_A_DAY = (
    r"(?:bis(?: spätestens)?(?: zum)?|am|by|before|on|avant le|au plus tard le|pour le|au|le|v[oó][oó]r|uiterlijk)"
    rf" (?:{_DAY})(?=[: ])"
)
_CURRENCY_NAME = r"euros?|dollars?|francs?|franken|pounds"
_MOST_CASH_DISCOUNT = Decimal("0.1")

# Figures that stand under their labels. They need their cents, since a page number or a date may stand there too.
_FIGURE = re.compile(
    rf"(?<![\d.,'’/])(?:{_SYMBOL} ?)??-?\d{{1,3}}(?:(?:[.,'’ ]\d{{3}})+|\d{{0,12}})[.,]\d\d(?![-./]?\d| ?%)"
)
_WORD = re.compile(r"[a-zà-ÿ]{3}")
_DISCOUNT = re.compile(r"skonto|escompte|discount|korting", re.IGNORECASE)


def check_pages(
    pdf: bytes, number: str, amount_due: Decimal, currency: str, is_credit_note: bool, *, are_sent: bool = True
) -> None:
    """Pages that are not sent need not be an invoice at all. They are one if they show its number."""
    # A credit note's amount is positive in the XML, and many firms print it with a minus.
    amounts = (amount_due, -amount_due) if is_credit_note else (amount_due,)
    texts = list(page_texts(pdf))
    has_number = any(shows_number(text, number) for text in texts)
    if not (has_number or are_sent):
        return
    has_amount = any(shows_amount(text, amount, currency) for text in reversed(texts) for amount in amounts)
    if has_number and has_amount:
        _check_labelled(_plain("\n".join(texts)), amount_due, currency)
        return
    missing = [f"invoice number {number}"] * (not has_number) + [f"amount due {amount_due}"] * (not has_amount)
    cure = "make the page and the e-invoice agree"
    if not has_amount and any(shows_amount(text, amount) for text in texts for amount in amounts):
        cure = f"it is printed in another currency than {currency}. Give the page that symbol, or a locale that has it"
    elif not has_amount and any(shows_amount(text, -amount_due) for text in texts):
        cure = f"it is printed {'without' if amount_due < 0 else 'with'} a minus. Give both the same sign"
    raise DataError(f"no page shows the XML's {' or its '.join(missing)}; {cure}")


def _check_labelled(text: str, amount_due: Decimal, currency: str) -> None:
    """The XML's amount may be on the page only as another figure, such as the total before VAT."""
    text = _with_figures_beside(_NO_CENTS.sub(r"\g<1>00", text).replace("-/-", "-"))
    labelled = _labelled(_TO_PAY, text, currency) or _due_by_a_day(text, amount_due, currency)
    if not labelled and (gross := _line_with_vat_added(text, amount_due)):
        raise _disagreement(gross, amount_due)
    if not labelled and (net := _with_figure(_labelled(_NET, text, currency), amount_due)):
        labelled = _labelled(_GROSS, text[net[0].end() :], currency)
    if labelled and not _with_figure(labelled, amount_due):
        raise _disagreement(labelled[-1][0], amount_due)


def _disagreement(line: str, amount_due: Decimal) -> DataError:
    return DataError(
        f"the page says {line.strip()!r}, but the XML's amount due is {amount_due}; "
        "make the page and the e-invoice agree"
    )


def _line_with_vat_added(text: str, amount_due: Decimal) -> str:
    """Whatever their labels: the last line that ends in the amount, then lines of VAT, and then their sum."""
    lines = [(line, _value(found[-1][0])) for line in text.splitlines() if (found := [*_FIGURE.finditer(line)])]
    net, vat = abs(amount_due), Decimal(0)
    last = max((index for index, (_, figure) in enumerate(lines) if figure == net), default=len(lines))
    for index, (line, figure) in enumerate(lines[last + 1 :], last + 1):
        if vat and figure == net + vat:
            return "" if any(shows_amount(later, amount_due) for later, _ in lines[index + 1 :]) else line
        if not _NAMES_VAT.search(line):
            break
        vat += figure
    return ""


def _due_by_a_day(text: str, amount_due: Decimal, currency: str) -> list[re.Match[str]]:
    """Lines such as "Zu zahlen bis 15.04.2026: 119,00", unless they are instalments or allow a cash discount."""
    lines = _labelled(rf"(?:{_TO_PAY})(?: (?:{_WITH_VAT}))? {_BY_A_DAY}", text, currency)
    figures, whole = [_value(found[1]) for found in lines], abs(amount_due)
    is_discounted = all(whole * (1 - _MOST_CASH_DISCOUNT) <= figure < whole for figure in figures)
    return [] if sum(figures) == whole or (is_discounted and _DISCOUNT.search(text)) else lines


def _value(figure: str) -> Decimal:
    digits = Decimal(re.sub(r"\D", "", figure))
    return digits.scaleb(-2) if re.search(r"[.,]\d\d\Z", figure) else digits


def _with_figures_beside(text: str) -> str:
    """A label above its figure becomes one line with it. So do the outer columns of a table with one row."""
    alone = re.compile(rf"(?i){_label(f'{_TO_PAY}|{_NET}|{_GROSS}')}")
    first = re.compile(rf"(?i)(?:{_TO_PAY}|{_NET})(?!\w)")
    last = re.compile(rf"(?i)(?<!\w){_label(f'{_TO_PAY}|{_GROSS}')}\Z")
    lines, result = [line.strip() for line in text.splitlines() if line.strip()], []
    for line, below, after in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        result.append(line)
        figures = [] if _WORD.search(below) or _FIGURE.search(line) else [*_FIGURE.finditer(below)]
        if not figures or len(line) > _REACH:
            continue
        if alone.fullmatch(line):
            result.append(f"{line} {below}")
        elif not (_FIGURE.search(after) or _DISCOUNT.search(line)):
            if (label := first.match(line)) and figures[0].start() == 0:
                result.append(f"{label[0]} {figures[0][0]}")
            if (label := last.search(line)) and figures[-1].start() > 0:
                result.append(f"{label[0]} {below[figures[-1].start() :]}")
    return "\n".join(result)


def _label(labels: str) -> str:
    """One of these, perhaps in several languages, and with its currency."""
    return (
        rf"(?:{labels})(?: ?[/|] ?(?:{labels})){{0,3}}(?: \(?(?:{_WITH_VAT})\)?)?"
        rf"[-:( ]*(?:(?:in |en )?(?:{_CURRENCY_NAME}|{_SYMBOL})[-:) ]*){{0,2}}"
    )


def _labelled(labels: str, text: str, currency: str) -> list[re.Match[str]]:
    """The lines that hold only one of these labels, and a figure in this currency."""
    line = re.compile(
        rf"(?im)^ *{_label(labels)}"
        rf"(\d{{1,15}}(?:[.,'’ ]\d{{3}})*(?:[.,]\d\d)?)[-) ]*"
        rf"(?:{_CURRENCY_NAME}|{_SYMBOL})?(?: (?:{_WITH_VAT}))?[-) ]*$"
    )
    return [
        found
        for found in line.finditer(text)
        if _may_be_in(found[0][: found.start(1) - found.start()], found[0][found.end(1) - found.start() :], currency)
    ]


def _with_figure(lines: list[re.Match[str]], amount: Decimal) -> list[re.Match[str]]:
    return [found for found in lines if shows_amount(found[1].replace(" ", ""), abs(amount))]


def shows_number(text: str, number: str) -> bool:
    """Whole, though perhaps broken over two lines. Neither 2026-14 nor R-2026-1 shows 2026-1."""
    text, wanted = _plain(text), "".join(_plain(number).split())
    places = [index for index, character in enumerate(text) if not character.isspace()]
    packed, at = "".join(text.split()), -1
    while (at := packed.find(wanted, at + 1)) >= 0:
        start, end = places[at], places[at + len(wanted) - 1] + 1
        if not _PART_BEFORE.search(text[max(start - 2, 0) : start]) and not _PART_AFTER.match(text, end):
            return True
    return False


def shows_amount(text: str, amount: Decimal, currency: str = "") -> bool:
    """With any locale's marks, with its sign, and not beside another currency's symbol."""
    text = _plain(_THOUSANDS_SPACE.sub("'", _DIRECTION_MARKS.sub("", text)))
    for line in _SPACED_TOTAL.sub(lambda total: re.sub(r"(?<=\d) (?=\d)", "'", total[0]), text).splitlines():
        for found in _AMOUNT.finditer(line):
            if Decimal(f"{''.join(filter(str.isdigit, found[2]))}.{found[3] or ''}") != abs(amount):
                continue
            start, end = found.span(1)
            before, after = line[max(start - _REACH, 0) : start], line[end : end + _REACH]
            if _has_sign(before, after, amount) and (not currency or _may_be_in(before, after, currency)):
                return True
    return False


def _has_sign(before: str, after: str, amount: Decimal) -> bool:
    if _MINUS_BEFORE.search(before) or _MINUS_AFTER.match(after):
        return amount <= 0
    return amount >= 0 or bool(
        _HINT_BEFORE.search(before) or _HINT_AFTER.match(after) or _CREDIT.search(before + after)
    )


def _may_be_in(before: str, after: str, currency: str) -> bool:
    beside = (_SYMBOL_BEFORE.search(before), _SYMBOL_AFTER.match(after))
    symbols = [symbol for found in beside if found for symbol in found.groups() if symbol]
    return not symbols or any(stands_for(symbol, currency) for symbol in symbols)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_HYPHENS)
