"""A row that holds the sum of the others is found under any label, and real rows that happen to are left alone."""

import random
from decimal import Decimal

import pytest

from inkrun.errors import DataError
from tests.engine.data.test_sheets import sheet, text

WIDE = """Id,Name,Dept,Hours,Gross
1,Ann,Shop,40,800.00
2,Bob,Shop,35,710.50
3,Cy,Office,20,455.25
4,Di,Office,38,912.10
"""
NARROW = "Name,Hours,Gross\nAnn,40,800.00\nBob,35,710.50\nCy,20,455.25\nDi,38,912.10\n"
CENT = Decimal("0.01")


def csv(rows):
    return "\n".join([",".join("ABCDEFG"[: len(rows[0])]), *(",".join(map(str, row)) for row in rows)]) + "\n"


def spaced(rows):
    return csv([row.replace("_", " ").split(",") for row in rows.split()])


def is_refused(rows):
    try:
        text(csv(rows))
    except DataError as error:
        return "looks like a total" in str(error)
    return False


@pytest.mark.parametrize(
    "content",
    [
        f"{WIDE},Payroll totals,,,2877.86\n",
        f"{WIDE},,,,2877.83\n",
        f"{WIDE},,,,2878\n",
        f"{NARROW}All employees,133,2877.85\n",
        f"{NARROW}4 employees,4,2877.86\n",
        "Name;Gross\nAnn;800,00\nBob;710,50\nCy;455,25\nDi;912,10\nInsgesamt;2.877,85\n",
        "Name;Gross\nAnn;801\nBob;1.710\nCy;455\nDi;912\nSumma;3.878\n",
        "Name,Worked\nAnn,38:10\nBob,41:25\nCy,20:07\nDi,39:00\nAlle,138:43\n",
    ],
)
def test_a_last_total_is_refused_until_an_option_decides(content):
    with pytest.raises(DataError, match=r"line 6 looks like a total.*footer-rows=1.*totals=skip"):
        text(content)
    assert len(text(content, totals="skip")) == len(text(content, footer_rows="1")) == 4
    assert len(text(content, totals="keep")) == len(text(content, footer_rows="0")) == 5


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (f"{WIDE},Payroll totals,,,9120.40\n", 6),
        (f"{WIDE},,Report total,,12.00\n", 6),
        (f"{NARROW}Payroll totals,,9120.40\n", 6),
        (spaced("1,a,800.00 2,b,710.50 ,Shop_total,1999.00 3,c,455.25"), 4),
        (spaced("1,a,800.00 2,b,710.50 ,Shop,1510.51 3,c,455.25 4,d,912.10 ,Office,1367.36"), 4),
        (spaced("a,800.00 b,710.55 Verkstad,1510.55 c,455.25 d,912.10 Kontor,1367.35"), 4),
        (spaced("Everyone,1965.75 a,800.00 b,710.50 c,455.25"), 2),
        (spaced("a,40,800 b,35,700 Both,75,1500"), 4),
    ],
)
def test_other_totals_are_refused_and_never_skipped_on_a_guess(content, line):
    for options in ({}, {"totals": "skip"}):
        with pytest.raises(DataError, match=f"line {line} looks like a total"):
            text(content, **options)
    assert len(text(content, totals="keep")) == content.count("\n") - 1


def test_a_sheets_total_may_be_a_rounded_value():
    with pytest.raises(DataError, match="line 5 looks like a total"):
        sheet([["a", 100 / 3], ["b", 200 / 7], ["c", 50.5], ["Yhteensä", 112.4]])


@pytest.mark.parametrize(
    "rows",
    [
        "a,1 b,2 c,3",
        "a,30 b,20 c,10",
        "1,a,10.00 2,b,20.00 3,c,30.00",
        "a,1,19.99,3.80 b,2,39.98,7.60 c,3,59.97,11.39",
        "Wages,800.15 Tax,210.50 Fees,15.27 Bank,-1025.92",
        "Wages,800.15, Tax,210.52, Bank,,1010.67",
        "Wages,800.15, Tax,210.52, Owed,,1010.67 Owed,1010.67, Bank,,1010.67",
        "a,49.99,49.99 b,20.15,70.14 c,49.99,120.13",
        "Rent,812.35 Paid,-812.35 Rent,812.35 Rent,812.35",
        "D,800.15 D,210.52 C,1010.67",
        "Shell,x,5.10 BP,y,9.20 Total_Energies,,4.15",
    ],
)
def test_real_rows_that_add_up_are_data(rows):
    assert len(text(spaced(rows))) == len(text(spaced(rows), totals="skip")) == len(rows.split())


@pytest.mark.parametrize(
    "rows",
    [
        ",Balance_b/f,50.00 01/10/2026,Rent,120.00 18/10/2026,Rent,120.00 ,Balance_c/f,290.00",
        "01/10/2026,Rent,120.00 31/10/2026,Closing_balance,120.00",
        "J1,13/10/2026,42.50 J2,14/10/2026,10.00 TRAILER,2,52.50",
        "Mow,60.00 Hedge,45.50 Weed,12.25 Total_inc_VAT,141.30",
        "Red,a,12 Blue,b,18 Green,c,24 All,d,54",
        "J1,13/10/2026,42.50 1_job,,42.50",
        "a,10 b,20 2_items,30",
    ],
)
def test_a_label_or_a_count_gives_a_short_tables_total_away(rows):
    with pytest.raises(DataError, match=r"looks like a total.*footer-rows=1"):
        text(spaced(rows))
    assert len(text(spaced(rows), footer_rows="0")) == len(rows.split())


@pytest.mark.parametrize("options", [{}, {"footer_rows": "1"}, {"totals": "skip"}])
@pytest.mark.parametrize(
    "foot",
    [
        "Net,,645.75 VAT,,129.15 Gross,,774.90",
        "Goods,,645.75 Tax,,129.15 Total,,774.90",
        "Net,35,645.75 VAT,20,129.15 Gross,1,774.90",
    ],
)
def test_an_invoices_foot_is_no_data(foot, options):
    rows = spaced(f"HQ,10,184.50 Depot,20,369.00 Annex,5,92.25 {foot}")
    with pytest.raises(DataError, match="looks like a total"):
        text(rows, **options)
    assert len(text(rows, footer_rows="3")) == 3


@pytest.mark.parametrize(
    "rows", ["Car,1,10 Van,1,20 Trailer,2,30", "6_eggs,10 4_rolls,20 2_loaves,30", "a,10 b,20 2_items,35"]
)
def test_real_rows_with_such_labels_are_data(rows):
    assert len(text(spaced(rows))) == 3


def real_table(rng):
    rows, balance = [], Decimal(0)
    kinds = rng.sample(["id", "count", "round", "pay", "skewed", "signed", "balance", "note"], rng.randint(1, 4))
    for number in range(1, rng.choice([3, 3, 4, 5, 8, 20, 60]) + 1):
        signed = rng.randint(-90_000, 90_000) * CENT
        balance += signed
        cells = {
            "id": number,
            "count": rng.randint(1, 12),
            "round": rng.randint(1, 20) * 50,
            "pay": rng.randint(40_000, 400_000) * CENT,
            "skewed": round(rng.lognormvariate(8, 1.5)) * CENT,
            "signed": signed,
            "balance": balance,
            "note": rng.choice(["", "late", "new"]),
        }
        rows.append([f"n{number}", *(cells[kind] for kind in kinds)])
    return rows


def test_real_tables_are_almost_never_refused():
    rng = random.Random(12)
    assert sum(is_refused(real_table(rng)) for _ in range(1000)) <= 2


def test_an_added_total_is_never_read_as_data():
    rng = random.Random(12)
    for _ in range(150):
        count = rng.choice([3, 3, 4, 7, 30, 99, 100, 104, 450, 1500])
        least = rng.choice([100, -900])
        exact = [Decimal(rng.uniform(least, 3000)) for _ in range(count)]
        rows = [[f"n{at}", rng.randint(1, 45), pay.quantize(CENT)] for at, pay in enumerate(exact)]
        hours = rng.choice(["", sum(row[1] for row in rows)])
        total = [rng.choice(["", "Summa", "All staff", f"{count} people"]), hours, sum(exact).quantize(CENT)]
        rows.insert(rng.choice([0, count]), total)
        assert is_refused([row[::2] for row in rows] if rng.random() < 0.5 else rows), (count, total)


def pay(rng, count):
    return [[f"n{at}", rng.randint(40_000, 400_000) * CENT] for at in range(count)]


def total_of(rows):
    return ["Summa", sum(row[1] for row in rows)]


@pytest.mark.parametrize(("start", "stop"), [(0, 700), (1200, 1204), (300, 1900), (1990, 2000)])
@pytest.mark.parametrize("spell", ["{}", '"${:,}"', '"({:,})"'])
def test_one_subtotal_is_found_anywhere(start, stop, spell):
    rows = pay(random.Random(12), 2000)
    if "(" in spell:  # where amounts may have either sign, only a short run tells
        start = max(start, stop - 200) if start else 0
    for at in (start, stop):
        content = csv([[name, spell.format(one)] for name, one in [*rows[:at], total_of(rows[start:stop]), *rows[at:]]])
        if at or "(" not in spell:
            with pytest.raises(DataError, match=f"line {at + 2} looks like a total"):
                text(content)


def test_a_wide_tables_subtotal_may_fill_only_its_last_column():
    rng = random.Random(12)
    rows = [[*row, *(rng.randint(1, 99_999) for _ in range(4)), rng.randint(1, 9) * CENT] for row in pay(rng, 1500)]
    assert not is_refused(rows)
    assert is_refused([*rows[:1200], ["Summa", *[""] * 5, sum(row[-1] for row in rows[:1200])], *rows[1200:]])


@pytest.mark.parametrize(
    "rows",
    [
        "North,1510.65 a,800.15 b,710.50 South,455.25 c,455.25",
        "North,455.25 c,455.25 South,1510.65 a,800.15 b,710.50",
        "c,455.25 North,455.25 a,800.15 b,710.50 South,1510.65",
        "North,47 a,12 b,35 South,61 c,23 d,38 East,9 e,9",
        "North,1965.91 Shop,1510.66 a,800.15 b,710.51 Yard,455.25 c,455.25 South,12.00 Shop,12.00 d,12.00",
        "Opening,99.00 a,800.15 b,710.51 Shop,1510.66 c,455.25 d,912.13 Office,1367.38",
    ],
)
def test_a_pivot_table_needs_no_labels(rows):
    with pytest.raises(DataError, match="looks like a total"):
        text(spaced(rows))
    assert len(text(spaced(rows), totals="keep")) == len(rows.split())


@pytest.mark.parametrize(
    "layout",
    [
        lambda day, amount: [f"2026-01-{day % 28 + 1:02}", abs(amount)],
        lambda day, amount: [f"e{day}", amount],
        lambda day, amount: [f"e{day}", *([amount, ""] if amount > 0 else ["", -amount])],
        lambda day, amount: [f"e{day}", "in" if amount > 0 else "out", abs(amount)],
    ],
)
def test_a_long_journal_is_data(layout):
    rng, rows = random.Random(12), []
    for day in range(200):
        debits = [amount for _, amount in pay(rng, rng.randint(1, 4) if day else 1)]
        rows += (layout(day, one) for one in (-sum(debits), *debits, sum(debits), -sum(debits)))
    assert not is_refused(rows)


@pytest.mark.parametrize(
    "lines",
    [
        "Name,Amount Ann,1,250.00 Bob,2,310.50",
        "Name,Amount Ann,12,50 Bob,7,25",
        "Name,Amount, Ann,12,50 Bob,7,25",
        "Name,Amount,Note Ann,1,250.00 Bob,2,310.50",
        "Name,Amount,Note Ann,1,250.00, Bob,2,310.50,",
        "Name,Amount,Dept Ann,12,50, Bob,7,25,",
        "Name,Amount,Dept,Note Ann,12,50,Shop Bob,7,00,Shop",
        "A,B,C Ann,1,250.00 Bob,2,010.50",
        "Gross,Net 12,50,10,20 7,25,6,10",
    ],
)
def test_amounts_that_are_split_on_every_line_are_refused(lines):
    with pytest.raises(DataError, match=r"line 2 has .*put quotes"):
        text(lines.replace(" ", "\n") + "\n")


@pytest.mark.parametrize(
    "lines",
    [
        "Name,Qty,Price Ann,1,250.00 Bob,2,310.50",
        "Name,Qty,Price Ann,1,250.00, Bob,2,310.50,",
        "Name,Hours,Minutes Ann,7,00 Bob,8,30",
        "Name,Pay,Dept Ann,800,01 Bob,710,20",
    ],
)
def test_two_columns_of_numbers_stay_two(lines):
    assert text(lines.replace(" ", "\n") + "\n").column_names == tuple(lines.split()[0].split(","))


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,1,250.00 Bob,710.50,late Cy,455.25,",
        "Ann,1,250.00 Bob,12.50, Cy,2,455.25",
        "Ann,1,250 Bob,710,late",
        "Ann,1,250.00,80.00 Bob,710.50,45.00,late",
        "Ann,1,250.00,Shop Bob,710.50,Shop,late",
        "Ann,1,250,000.00 Bob,710.50,Shop,late",
        'Ann,12,50 Bob,"710,50",late',
    ],
)
def test_a_split_number_is_refused_though_its_line_is_as_wide_as_the_header(rows):
    with pytest.raises(DataError, match=r"line 2 has 12?,2?50.*looks like one number; put quotes"):
        text(spaced(rows))


def test_a_split_number_is_found_far_down():
    with pytest.raises(DataError, match="line 3002 has 1,250"):
        text("Name,Gross,Note\n" + "Bob,710.50,\n" * 3000 + "Ann,1,250.00\n")


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,40,800.00 Bob,38.25,710.50",
        "Ann,800,250 Bob,710.5,",
        "Ann,1,250 Bob,2,A12 Cy,5,",
        "Ann,1.00,250.00 Bob,710.50,late",
    ],
)
def test_two_numbers_side_by_side_are_two_values(rows):
    assert len(text(spaced(rows))) == len(rows.split())
