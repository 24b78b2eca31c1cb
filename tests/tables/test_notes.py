from vizinho.tables.notes import joined_notes


def notes_of(table):
    return joined_notes(table.notes.splitlines(), table.schema.names)


def test_like_notes_on_many_columns_become_one(upload):
    header = ",".join(f"w{at}" for at in range(40))
    rows = [",".join("100" if row < at + 20 else "-70" for at in range(40)) for row in range(70)]
    body = f"{header},kg,y\n" + "".join(f"{row},2 kg,a\n" for row in rows)
    assert notes_of(upload(body, missing=["100"])) == [
        "'kg' holds numbers in 'kg'",
        "'w0' is missing in 29% of the rows. Similarly: 'w1', 'w2', 'w3', 'w4', 'w5' and 34 more",
    ]


def test_a_few_like_notes_stay_apart(upload):
    table = upload("a,b,y\n2 kg,3 cm,p\n4 kg,5 cm,q\n")
    assert notes_of(table) == ["'a' holds numbers in 'kg'", "'b' holds numbers in 'cm'"]


def test_notes_with_other_advice_stay_apart():
    notes = [f"In 'c{n}', it lies far; pass missing=-{'9' * n}" for n in range(1, 9)]
    assert joined_notes(notes, [f"c{n}" for n in range(1, 9)]) == notes
