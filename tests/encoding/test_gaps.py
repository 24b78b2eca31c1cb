from tests.calls import ok

TABLE = "area,floor,kind,y\n1,1,a,x\n2,,b,z\n3,3,a,x\n"


def test_a_null_is_noted_only_while_no_stored_row_lacks_that_column(api):
    def notes():
        asked = api.predict([[1, 1, "a"], [None, None, None]]).get("notes", [])
        file = "area,floor,kind\n1,1,a\nNA,,\n"
        assert ok(api.post("/datasets/data/predict?answer=json", content=file))["notes"] == asked
        return [note.split(",")[0] for note in asked]

    api.upload(TABLE, target="y")
    assert not api.predict([[1, None, "a"]]).get("notes")
    assert notes() == ["No stored row lacks 'area'", "No stored row lacks 'kind'"]
    api.append("area,floor,kind,y\n,1,,x\n")
    ok(api.delete("/datasets/data/rows?id=1"))
    assert notes() == ["No stored row lacks 'floor'"]
