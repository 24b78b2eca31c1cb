from collections import Counter

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from vizinho.errors import InvalidInputError

AIR = "TEMPERATURA DO AR - BULBO SECO, HORARIA (°C)"


@pytest.fixture
def public(upload, shared_data):
    return lambda name, target: upload((shared_data / name).read_bytes(), target)


@pytest.mark.parametrize(
    ("name", "target", "rows", "first", "kinds"),
    [
        ("breast-cancer-kaggle.csv", "diagnosis", 569, "M", {"ignored": 1, "number": 30}),
        ("adult-train.csv", "-1", 32561, "<=50K", {"number": 6, "category": 8}),
        ("ecoli.data", "-1", 336, "cp", {"ignored": 1, "number": 7}),
        ("letterdata.csv", "letter", 20000, "T", {"number": 16}),
        ("mushrooms.csv", "type", 8124, "p", {"category": 22}),
        ("concrete.csv", "strength", 1030, 79.99, {"number": 8}),
        ("ENB2012_data.xlsx", "Y1", 768, 15.55, {"number": 9}),
        ("Consumo_cerveja.csv", "-1", 365, 25461.0, {"date": 1, "number": 5}),
        ("inmet-sao-paulo-2026.CSV", AIR, 3564, 25.1, {"date": 1, "number": 17}),
    ],
)
def test_a_table_loads_with_only_its_target(public, name, target, rows, first, kinds):
    table = public(name, target)
    assert (table.rows.height, table[next(iter(table.schema.targets))][0]) == (rows, first)
    assert table.task == ("regression" if isinstance(first, float) else "classification")
    assert Counter(table.kinds.values()) == kinds


def test_units_and_times_in_real_files_are_numbers(public):
    cars, flights = (
        public("messy/cardekho.csv", "selling_price"),
        public("messy/flights.xlsx", "Price"),
    )
    units = {column.name: column.unit for column in cars.schema.columns if column.unit}
    assert units == {"mileage": "kmpl", "engine": "CC", "max_power": "bhp"}
    assert cars.rows["mileage", "engine", "max_power"].row(0) == (23.4, 1248, 74)
    assert flights.rows["Dep_Time", "Duration", "Total_Stops"].row(0) == (81900, 5100, "non-stop")
    assert flights["Arrival_Time"][0] == 600


def test_one_refusal_names_every_stray_of_a_real_file(upload, shared_data):
    body = (shared_data / "messy/houses_to_rent.csv").read_bytes()
    listing = r"202 in 'hoa'.*Sem info.*27 in 'property tax': 'Incluso'.*strays=missing"
    with pytest.raises(InvalidInputError, match=listing):
        upload(body, "rent amount")
    table = upload(body, "rent amount", strays="missing")
    assert (table.rows.height, table["rent amount"][0], table["hoa"].count(None)) == (
        6080,
        8000,
        202,
    )


def test_the_two_wine_files_give_identical_vectors(public):
    commas = public("winequality-red-decimal-comma.csv", "quality")
    points = public("winequality-red-headerless.csv", "-1")
    assert commas.vectors().tobytes() == points.vectors().tobytes()


def test_messages_alone_tell_spam(public):
    table = public("sms_spam.csv", "type")
    spam = np.array(table["type"]) == "spam"
    others = NearestNeighbors(n_neighbors=5).fit(table.vectors()).kneighbors()[1]
    accuracy = ((spam[others].sum(axis=1) >= 3) == spam).mean()
    assert accuracy >= 0.97
