from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from vizinho.encoding import Encoder
from vizinho.encoding.encoder import ENCODERS
from vizinho.errors import InvalidInputError
from vizinho.vocabulary import Kind

SCALERS = {"standard": StandardScaler(), "minmax": MinMaxScaler(), "robust": RobustScaler()}


@pytest.mark.parametrize("scaling", [*SCALERS, "none"])
@pytest.mark.parametrize("rows", [40, 41])
def test_each_scaling_equals_scikit_learn(upload, scaling, rows):
    random = np.random.default_rng(0)
    values = random.normal(100, 20, (rows, 4))
    values[:-3, 0] = 0  # no interquartile range
    values[random.random(values.shape) < 0.2] = np.nan
    table = upload(pl.DataFrame(values).with_columns(y=pl.lit("a")))
    pipeline = make_pipeline(SimpleImputer(strategy="median"), SCALERS.get(scaling, "passthrough"))
    np.testing.assert_allclose(table.vectors(scaling), pipeline.fit_transform(values), atol=1e-12)


@pytest.mark.parametrize("size", [1e-310, 1e-200, 1, 1e99])
def test_huge_and_tiny_values_scale_like_any(upload, size):
    table = upload([{"x": x * size, "y": "a"} for x in (1.0, 3.0)])
    np.testing.assert_allclose(table.vectors(), [[-1], [1]])
    far, _ = table.encoder().encode_instances([[1e100]])
    assert np.isfinite(far @ far.T).all()


def test_a_constant_column_adds_nothing(upload):
    encoder = upload("x,k,c,y\n1,0.1,u,a\n2,0.1,u,b\n3,0.1,u,b\n").encoder()
    vectors, _ = encoder.encode_instances([[1, 0.1, "u"], [1, 99, "v"]])
    assert vectors.shape == (2, 1)
    assert vectors[0] == vectors[1]
    alone = upload("k,y\n5,a\n").encoder()
    assert alone.encode_instances([[9]])[0].tolist() == [[0]]
    assert len(alone.dimensions) == alone.width == 1


def test_vectors_are_left_as_they_are(upload):
    table = upload({"features": [[1, 7], [3, 7]], "targets": ["a", "b"]}, target=None)
    assert table.schema.default_scaling == "none"
    assert table.vectors().tolist() == [[1, 7], [3, 7]]
    assert table.vectors("standard").tolist() == [[-1], [1]]
    mixed = upload([{"v": [1, 7], "x": 0, "y": "a"}, {"v": [3, 7], "x": 8, "y": "b"}])
    assert mixed.vectors().tolist() == [[1, 7, -1], [3, 7, 1]]


def test_rare_categories_have_a_key_each_and_unseen_ones_have_none(column):
    table = column([*(f"c{n}" for n in range(128)), *"ab" * 99, "p", "q"], ignore=["n"])
    encoder = table.encoder()
    (p, q, unseen), notes = encoder.encode_instances([["p"], ["q"], ["new"]])
    assert encoder.width == 4
    assert p[:-1].tolist() == q[:-1].tolist() == [0, 0, 1]
    assert len({p[-1], q[-1], 0}) == 3
    assert not unseen.any()
    assert "'new'" in notes[0]
    assert encoder.extended({"x": table["x"]}) is encoder
    (p_later, new), notes = encoder.extended({"x": ["new"]}).encode_instances([["p"], ["new"]])
    assert (p_later.tolist(), notes) == (p.tolist(), [])
    assert new[-1] not in (p[-1], q[-1], 0)


@pytest.mark.parametrize(
    ("names", "first"),
    [("a,b", 10), ("lng,lat", 20), ("pickupLongitude,b", 20), ("a,geo_lat", 20), ("lat,lon", 10)],
)
def test_haversine_puts_latitude_first(upload, names, first):
    table = upload(f"{names},y\n10,20,a\n")
    assert table.vectors(metric="haversine").tolist() == [[first, 30 - first]]
    encoder = table.encoder(metric="haversine")
    assert encoder.encode_instances([[10, 20]])[0].tolist() == [[first, 30 - first]]


def test_haversine_takes_exactly_two_numbers(upload):
    with pytest.raises(InvalidInputError, match="exactly two"):
        upload("a,b,c,y\n1,2,3,a\n").encoder(metric="haversine")


def test_like_texts_lie_close_in_any_script(column):
    pairs = [
        ("Promoção grátis", "PROMOCAO GRATIS!"),
        ("明天开会", "开会改期"),
        ("привет всем", "привет"),
    ]
    table = column([text for pair in pairs for text in pair] + ["", ""], text=["x"], ignore=["n"])
    vectors = table.vectors()
    distances = cdist(vectors, vectors) + 9 * np.eye(8)
    assert distances.argmin(axis=1).tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1)


NUMBERS = st.none() | st.integers(-3, 3) | st.floats(-1e100, 1e100)
CELLS = {
    "n": NUMBERS,
    "m": st.floats(-9, 9),
    "c": st.sampled_from(["u", "v", "w w", None]),
    "d": st.none() | st.datetimes().map(str),
    "v": st.none() | st.lists(NUMBERS, min_size=2, max_size=2),
    "t": st.none() | st.text(max_size=20),
}
FIRST = {"n": 1, "m": 2, "c": "u", "d": "2024-01-01", "v": [1, 2], "t": "hello"}


@hypothesis_settings(max_examples=60)
@given(
    st.lists(st.fixed_dictionaries(CELLS), max_size=5),
    st.sampled_from(["nm", "nmc", "c", "v", "nmcdvt"]),
    st.sampled_from([None, "robust", "minmax", "none"]),
)
def test_rows_and_instances_encode_alike_in_any_batch(upload, records, names, scaling):
    instances = [{name: record[name] for name in names} for record in [FIRST, *records]]
    table = upload([one | {"y": "a"} for one in instances], text=["t"] * ("t" in names))
    encoder = Encoder.model_validate_json(table.encoder(scaling).model_dump_json())
    vectors = encoder.encode(table.rows)
    assert encoder == table.encoder(scaling)
    assert vectors.flags.c_contiguous and vectors.flags.writeable and np.isfinite(vectors).all()
    assert vectors.shape[1] == encoder.width == len(encoder.dimensions)
    arrays = [(one["v"] or one) if names == "v" else [*one.values()] for one in instances]
    for batch in (instances, arrays):
        assert (encoder.encode_instances(batch)[0] == vectors).all()
        for instance, vector in zip(batch, vectors, strict=True):
            assert (encoder.encode_instances([instance])[0] == vector).all()


def test_every_kind_of_feature_has_an_encoder():
    assert set(ENCODERS) == set(get_args(Kind)) - {"ignored"}


def test_numeric_columns_come_first_then_categories_then_text(upload):
    records = [FIRST, {"n": 2, "m": 2, "c": "v", "d": "2024-01-03", "v": [1, 4], "t": "bye"}]
    table = upload(
        [{name: one[name] for name in "tcvmdn"} | {"y": "a"} for one in records], text=["t"]
    )
    named = [dimension[:2] for dimension in table.encoder("standard").dimensions[:6]]
    assert named == [("v", "1"), ("d", ""), ("n", ""), ("c", "u"), ("c", "v"), ("t", "0")]
    assert table.vectors("standard")[:, :5].tolist() == [[-1, -1, -1, 1, 0], [1, 1, 1, 0, 1]]


@pytest.mark.parametrize("scaling", [*SCALERS, "none"])
def test_fill_stands_for_missing_numbers_before_scaling(upload, scaling):
    random = np.random.default_rng(0)
    values = np.where(random.random((40, 4)) < 0.4, 100, random.normal(-60, 9, (40, 4)))
    records = [{"a": a, "b": b, "v": [c, d], "y": "a"} for a, b, c, d in values.tolist()]
    table = upload(records, missing=["100"])
    encoder = Encoder.fit(table.schema, table.rows, scaling, "euclidean", -105)
    expected = np.where(values == 100, -105, values)
    expected = SCALERS[scaling].fit_transform(expected) if scaling in SCALERS else expected
    np.testing.assert_allclose(encoder.encode(table.rows), expected, atol=1e-12)
    np.testing.assert_allclose(encoder.encode_instances(records)[0], expected, atol=1e-12)


def test_fill_leaves_dates_to_their_median(upload):
    table = upload("d,y\n2024-01-01,a\n,a\n2024-01-03,b\n")
    encoder = Encoder.fit(table.schema, table.rows, "minmax", "euclidean", 0)
    assert encoder.encode(table.rows).tolist() == [[0], [0.5], [1]]


@pytest.mark.parametrize("as_csv", [True, False])
def test_a_column_of_only_a_missing_number_is_filled_and_a_blank_one_ignored(upload, as_csv):
    frame = pl.DataFrame({"a": [100, 100], "b": [-50, 100], "blank": [None, "NA"], "y": ["u", "v"]})
    table = upload(frame.write_csv() if as_csv else frame, missing=["100"])
    encoder = Encoder.fit(table.schema, table.rows, "none", "euclidean", -105)
    assert encoder.encode(table.rows).tolist() == [[-105, -50], [-105, -105]]


def test_long_whole_numbers_are_checked_against_the_fit(upload):
    table = upload("tenant,y\n1234567890123456789,a\n1234567890123556789,b\n")
    later = table.rows.with_columns(tenant=pl.Series([1234567890123456790, 5]))
    assert table.encoder().misfits(later, None) == [1]


def test_punctuation_does_not_change_the_word_that_it_touches(column):
    table = column(["lost card?", "lost card ?", "lost cards"], text=["x"], ignore=["n"])
    touching, spaced, other = table.vectors().tolist()
    assert touching == spaced != other
