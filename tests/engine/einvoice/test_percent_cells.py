"""A cell that is written with a percent sign keeps it on the way into an e-invoice, whatever its column's type."""

import json

import pytest

import inkrun
from inkrun.errors import DataError
from tests.support.invoices import fields, texts


def allowances(cells, printed="{{ Deals.Off }}", kind="Decimal"):
    companion = json.dumps(fields(allowances=[{"reason": "A", "percent": printed}])).encode()
    source = f'{{% table Deals Off="{kind}" %}}{{{{ Deals.Off }}}}'.encode()
    template = inkrun.Template(source, name="t.txt", load=lambda _: companion)
    data = {"Deals": [{"Off": cell} for cell in cells]}
    documents = template.each("Deals", data=data, format="Xml", options={"EInvoice": "f.json"})
    return [texts(document.content, "ActualAmount")[0] for _, document in documents]


@pytest.mark.parametrize("kind", ["Decimal", "Double", "String"])
def test_a_percentage_is_taken_as_it_is_written(kind):
    assert allowances(["10%", "1.5%", "100%"], kind=kind) == ["10.00", "1.50", "100.00"]
    assert allowances(["20"], kind=kind) == ["20.00"]
    with pytest.raises(DataError, match="percent is 150, more than the whole"):
        allowances(["150%"], kind=kind)


def test_in_arithmetic_it_is_a_fraction():
    assert allowances(["10%"], "{{ Deals.Off * 100 }}%") == ["10.00"]


def test_a_second_sign_does_not_make_it_a_hundredth():
    with pytest.raises(DataError, match="'10%%'"):
        allowances(["10%"], "{{ Deals.Off }}%")
