import pytest

from vizinho.errors import InvalidInputError

GOOD = {"area": 80, "city": "Recife"}


@pytest.fixture(scope="module")
def encode(upload):
    table = upload("id,area,city,y\n1,40,Recife,a\n2,60,Natal,b\n3,90,,b\n", missing=["-200"])
    return table.encoder("none").encode_instances


@pytest.mark.parametrize(
    "instance",
    [
        [60, "Recife"],
        {"city": "Recife", "area": 60.0, "id": "x", "y": None},
        {"Area": "60", "CITY": " recife "},
        ["R$ 60,00", "Recife"],
        *([missing, "Recife"] for missing in (None, "NA", -200)),
    ],
)
def test_ways_to_write_an_instance(encode, instance):
    assert encode([instance])[0].tolist() == [[60, 0, 1, 0]]


def test_a_missing_category_is_a_category(encode):
    assert encode([[1, None], [1, ""]])[0].tolist() == [[1, 0, 0, 1]] * 2


@pytest.mark.parametrize(
    ("instance", "path", "message"),
    [
        ({"area": 80}, "/city", "lacks 'city'"),
        (GOOD | {"aera": 1}, "/aera", "Did you mean 'area'"),
        (GOOD | {"AREA": 1}, "/AREA", "same column"),
        (GOOD | {"area": "big"}, "/area", "not a number"),
        (GOOD | {"area": True}, "/area", "not a number"),
        (GOOD | {"city": ["Recife"]}, "/city", "single value"),
        (GOOD | {"city": float("nan")}, "/city", "finite"),
        ([80], "", "1 values, but the dataset has 2"),
        (80, "", "must be an object"),
    ],
)
def test_a_bad_instance_is_refused_with_a_pointer(encode, instance, path, message):
    with pytest.raises(InvalidInputError, match=message) as refusal:
        encode([GOOD, instance])
    assert refusal.value.pointer == f"#/instances/1{path}"


@pytest.mark.parametrize("bad", [True, False, float("nan"), float("inf"), -1e101, 10**400, [1], {}])
@pytest.mark.parametrize("size", [2, 200])
@pytest.mark.parametrize("before", [0, 3])
def test_the_fast_path_lets_no_bad_number_through(upload, bad, size, before):
    good = [0.5] * size
    encoder = upload({"features": [good], "targets": ["a"]}, target=None).encoder()
    with pytest.raises(InvalidInputError) as refusal:
        encoder.encode_instances([*[good] * before, [*good[1:], bad]])
    assert refusal.value.pointer == f"#/instances/{before}/{size - 1}"


def test_numeric_codes_match_however_they_are_sent(column):
    encoder = column(["01", "2.0"], categorical=["x"], ignore=["n"]).encoder()
    vectors, _ = encoder.encode_instances([["01"], [1], [2], [2.0], ["2"]])
    assert vectors.argmax(axis=1).tolist() == [0, 0, 1, 1, 1]
    assert vectors.any(axis=1).all()
