import pytest


@pytest.mark.parametrize("repeats", [1, 20_000])
@pytest.mark.parametrize(
    ("encoding", "header", "rows"),
    [
        ("cp932", "地域,面積,y", "東京,80,高\n大阪,120,低\n"),
        ("euc_jp", "地域,面積,y", "とうきょう,80,高\n大阪,120,低\n"),
        ("gbk", "地区,面积,y", "北京,80,高\n上海,120,低\n"),
        ("cp949", "지역,면적,y", "서울,80,높음\n부산,120,낮음\n"),
        ("cp1251", "город,площадь,y", "Москва,80,да\nОмск,120,нет\n"),
        ("cp874", "เมือง,ราคา,y", "กรุงเทพ,80,สูง\nภูเก็ต,120,ต่ำ\n"),
        ("cp1252", "ville,durée,y", "Nîmes,80,élevé\nOrléans,120,bas\n"),
        ("cp1252", "Stadt,Größe,y", "Köln,80,groß\nMünchen,120,klein\n"),
        ("cp1252", "a,b,y", "Muñoz,80,sí\nCórdoba,120,£5\n"),
    ],
)
def test_a_legacy_encoding_is_read_noted_and_written_back(read, encoding, header, rows, repeats):
    body = f"{header}\n{rows * repeats}".encode(encoding)
    table = read(body, ["y"])
    assert table.columns == header.split(",")
    assert table.rows[-2:] == [tuple(row.split(",")) for row in rows.splitlines()]
    assert "`encoding`" in table.notes
    assert table.written_back() == body


def test_another_latin_code_page_is_shown_in_the_note_and_can_be_named(read):
    body = "town\nWrocław\nGdańsk\n".encode("cp1250")
    assert "Wroc³aw" in read(body, ["town"]).notes
    assert read(body, ["town"], encoding="cp1250").rows == [("Wrocław",), ("Gdańsk",)]


@pytest.mark.parametrize("shift", range(3))
def test_a_character_at_the_edge_of_the_sample_is_not_cut(read, shift):
    table = read("x" * (shift + 1) + "\n" + ("猫" * 1000 + "\n") * 50, header=True)
    assert (table.rows[-1], table.notes) == (("猫" * 1000,), "")
