import shutil

import numpy as np

from intently_models.runtime import Runtime, prepare
from intently_models.runtime.prepared import BACKGROUND
from intently_models.scoring.pairs import distance_ratios


def test_an_export_without_the_background_gets_the_same_one(trained, tmp_path):
    prepared = prepare(trained, tmp_path / "cache")
    earlier = shutil.copytree(prepared, tmp_path / "earlier")
    (earlier / BACKGROUND).unlink()
    np.testing.assert_array_equal(Runtime(earlier).background, Runtime(prepared).background)


def test_a_class_seems_further_from_a_query_that_the_background_is_near(runtime):
    query = runtime.format.features(runtime.encode(["my parcel is late"]))
    [vector], other = query.vectors, np.eye(runtime.dimension, dtype="f")[0]
    other = other - (other @ vector) * vector

    def at(*cosines):
        return np.array([c * vector + (1 - c**2) ** 0.5 * other / np.linalg.norm(other) for c in cosines])

    query = query._replace(known_share=np.ones(1, "f"))
    [[nearer, as_near, further]] = distance_ratios(query, at(0.9, 0.6, 0.3), at(0.5, 0.6, 0.7, 0.1))
    assert nearer < -1 and abs(as_near) < 0.01 and further > 0.4
    assert distance_ratios(query, at(0.6), at(0.9, 0.9, 0.9)) > 1
