from unittest.mock import patch

import pytest

from tests.formats.files import as_workbook
from vizinho.formats.csv import blocks

text_and_workbook = pytest.mark.parametrize("save", [str, as_workbook])

CLAIMS = "loss,age,cost\nPartial,3,120.5\nNone,5,0\nPartial,8,300\nMinor,2,45\nMinor,1,20\n"


@pytest.mark.parametrize("last", ["Total,12,9000", "Total,,9000", "Average,4,70"])
def test_a_category_named_like_a_total_is_kept(read, last):
    table = read(CLAIMS + last)
    assert len(table.rows) == 6
    assert "it was kept" in table.notes


@pytest.mark.parametrize(
    "footer", ["Total,19,485.5\nAverage,3.8,97.1", 'Total,,"$485.50"', 'Total,,"485.5 kr"']
)
def test_totals_that_add_up_are_left_out(read, footer):
    assert read(CLAIMS + footer).rows == read(CLAIMS).rows


def test_a_long_table_loses_its_total(read):
    table = read("k,x\n" + "".join(f"k{x},{x}\n" for x in range(1000)) + "Total,499500\n")
    assert len(table.rows) == 1000


def test_a_row_that_adds_up_by_chance_is_kept(read):
    assert len(read("a,b\n1,1\n-1,1\n1,-1\n-1,-1\n1,1\n1,1\n").rows) == 6


@text_and_workbook
@pytest.mark.parametrize(
    "body",
    [
        "a,b\n1,1\n2,1\n3,2\n4,1\n10,5\n",
        "k,a\nx,1\ny,2\nz,3\nw,4\n,10\n",
        "k,a,b\nPoor,1,10\nGood,5,50\nAverage,3,30\n",
        "k,a\nPoor,1\nGood,5\nAverage,3\nAverage,3\nAbove Average,3\n",
        "k,a\nx,1\ny,2\nAverage,3\n",
        "k,a\nx,500\ny,500\nTotal,1001\n",
        "k,a,b\nx,1,1\ny,2,5\nTotal,3,9\n",
        "k,a\nx,4\nTotal,4\ny,7\n",
        "k,a\nx,1\ny,2\nTotal,3\nx,5\nTotal,1\nx,5\nTotal,2\n",
        "k,a\nx,0\ny,0\nTotal,0\n",
        "k,a\nx,1\ny,2\nTotally,3\n",
    ],
)
def test_a_row_that_could_be_data_is_data(read, save, body):
    assert len(read(save(body)).rows) == body.count("\n") - 1


@text_and_workbook
@pytest.mark.parametrize(
    "body",
    [
        "k,a\nx,1\ny,2\nSubtotal,3\nx,4\ny,5\nSubtotal,9\nTotal,12\n",
        "k,a\nx,1\ny,2\nTotal,3\nx,4\ny,5\nTotal,9\nTotal,12\n",
        "k,a\nx,1\nx Total,1\ny,2\nx,4\ny,5\ny Total,11\nGrand Total,12\nSource: us,\n",
        "k,a\nx,1\ny,2\n小計,3\nx,4\nИтого,4\ny,5\nZwischensumme,5\nTotal B,12\n",
        "k,a\nx,1\ny,2\nx,4\ny,5\nAverage,3\nSum,12\n",
    ],
)
def test_subtotals_are_left_out_with_a_note(read, save, body):
    table = read(save(body))
    assert table.rows == read(save("k,a\nx,1\ny,2\nx,4\ny,5\n")).rows
    assert "Totals of the rows above" in table.notes


@text_and_workbook
@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("1,2,x\n3,4,y\n", "4,6,Total"),
        ("1,2,3\n3,4,5\n", "Total,6,8"),
        ("2020,x,1\n2020,y,2\n", "2020,Total,3"),
        ('x,"1.200,5",1\ny,900,1\n', 'Total,"2.100,5",2'),
        ('x,"R$1,200",2 kg\ny,R$900,3 kg\n', 'Total,"R$2,100",5 kg'),
        ("x,0.333,-4\ny,0.333,1\n", "Total,0.667,-3"),
    ],
)
def test_a_total_is_found_wherever_its_label_is_and_however_it_is_written(read, save, rows, total):
    clean = "a,b,c\n" + rows
    assert read(save(clean + total), ["c"]).rows == read(save(clean), ["c"]).rows


def test_totals_are_checked_against_all_rows_of_a_streamed_file(read):
    groups = ["".join(f"a,{x}\n" for x in range(20_000))] * 3
    body = "k,x\n" + "".join(group + "Subtotal,199990000\n" for group in groups)
    with patch.multiple(blocks, LARGEST_BLOCK=1 << 16, BATCH_CELLS=10_000):
        assert len(read(body + "Total,599970000\n").rows) == 60_000
        assert read(body + "Total,599970001\n").rows[60_000:] == [("Total", "599970001")]


@text_and_workbook
@pytest.mark.parametrize("name", ["Soma", "Total", "Total Recall"])
def test_a_full_row_whose_one_figure_adds_up_once_is_data(read, save, name):
    assert len(read(save(f"name,age,y\nAna,20,a\nBia,25,b\n{name},45,a\n")).rows) == 3


@text_and_workbook
@pytest.mark.parametrize(
    "body",
    [
        "g,k,a\nN,x,1\nN,y,2\nN,Subtotal,3\nS,x,4\nS,y,5\nS,Subtotal,9\n",
        "g,k,a\nN,x,1\nN,y,2\nS,x,4\nS,y,5\nTotal,-,12\n",
        "g,k,a\nN,x,1\nN,y,2\nS,x,4\nS,y,5\nTotal,Total,12\n",
        "g,k,a\nN,x,1\nN,y,2\nN,Total,3\nS,x,4\nS,y,5\nS,Total,9\nAll,Grand Total,12\n",
        "g,k,a\nN,x,1\nN,y,2\nS,x,4\nS,y,5\n총계,,12\n",
    ],
)
def test_totals_of_one_column_are_left_out_beside_other_words(read, save, body):
    assert len(read(save(body)).rows) == 4
