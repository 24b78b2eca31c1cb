import pytest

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
