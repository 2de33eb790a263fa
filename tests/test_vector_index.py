import numpy as np
import pytest

from nightdesk_memory import vector_index
from nightdesk_memory.passage import first_id

PASSAGES, DIMENSIONS = 10, 96


@pytest.mark.parametrize("seed", range(5))
def test_each_passage_is_its_own_nearest_until_it_is_removed_in_full_shards_too(seed, monkeypatch):
    monkeypatch.setattr(vector_index, "SHARD", 40)
    random, index = np.random.default_rng(seed), vector_index.VectorIndex(DIMENSIONS)
    kept, removed = {}, {}
    for version in range(1, 40):
        vectors = random.standard_normal((PASSAGES, DIMENSIONS), "f4")
        vectors[:, 0] = 0  # a dimension with no range
        vectors[:, version] += 4  # and one outside the range of the shards so far
        kept[version] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        index.add([("notes", first_id(version), kept[version].astype("<f2").tobytes())])
        if random.random() < 0.3:
            gone = int(random.choice([*kept]))
            removed[gone] = kept.pop(gone)
            index.remove(first_id(gone))

    live = {first_id(version) + n: vector for version, vectors in kept.items() for n, vector in enumerate(vectors)}
    assert [index.search(vector, ["notes"], 1)[0] for vector in live.values()] == [*live]
    assert set(index.search(next(iter(removed.values()))[0], ["notes"], 1000)) == set(live)
    assert index.search(next(iter(live.values())), ["other"], 5) == []
