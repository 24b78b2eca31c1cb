import json

import pytest


@pytest.mark.parametrize(
    ("name", "rows", "columns", "last_column"),
    [
        ("penguins.csv", 344, 8, "year"),
        ("titanic-train.csv", 891, 12, "Embarked"),
        ("breast-cancer-kaggle.csv", 569, 32, "fractal_dimension_worst"),
        ("adult-train.csv", 32_561, 15, "column_15"),
        ("ecoli.data", 336, 9, "column_9"),
        ("letterdata.csv", 20_000, 17, "yedgex"),
        ("mushrooms.csv", 8124, 23, "habitat"),
        ("winequality-red-headerless.csv", 1599, 12, "column_12"),
        ("winequality-red-decimal-comma.csv", 1599, 12, "quality"),
        ("california-housing.csv", 20_640, 10, "ocean_proximity"),
        ("concrete.csv", 1030, 9, "strength"),
        ("ENB2012_data.xlsx", 768, 10, "Y2"),
        ("Consumo_cerveja.csv", 365, 7, "Consumo de cerveja (litros)"),
        ("inmet-sao-paulo-2026.CSV", 3624, 19, "VENTO, VELOCIDADE HORARIA (m/s)"),
        ("sms_spam.csv", 5574, 2, "text"),
    ],
)
def test_a_real_file_needs_no_options(read, shared_data, name, rows, columns, last_column):
    for expected in ([], [last_column]):
        table = read((shared_data / name).read_bytes(), expected)
        assert table.frame.shape == (rows, columns)
        assert table.columns[-1] == last_column


@pytest.mark.parametrize(
    ("name", "target", "shape", "first_value"),
    [
        ("cardekho.csv", "selling_price", (8128, 13), "450000"),
        ("flights.xlsx", "Price", (10_683, 11), 1759),
        ("houses_to_rent.csv", "rent amount", (6080, 13), "R$8,000"),
        ("credit-g.arff", "class", (1000, 21), "good"),
        ("knowledge.xls", "UNS", (258, 6), "very_low"),
        ("jma.csv", "平均気温(℃)", (4018, 4), "3.6"),
        ("heart_scale", "column_1", (270, 14), "1"),
    ],
)
def test_a_messy_file_needs_only_its_target(read, shared_data, name, target, shape, first_value):
    table = read((shared_data / "messy" / name).read_bytes(), [target])
    assert (table.frame.shape, table.frame[target][0]) == (shape, first_value)


def test_csv_spectrum_is_read_as_its_json_says(read, shared_data):
    files = sorted((shared_data / "csv-spectrum/csvs").iterdir())
    assert len(files) == 11
    for file in files:
        answer = json.loads((file.parents[1] / "json" / f"{file.stem}.json").read_bytes())
        assert read(file.read_bytes()).frame.fill_null("").to_dicts() == answer
