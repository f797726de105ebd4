from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer

from shoreup.encoders.characters import Characters
from shoreup.readers import Items, RowNumbers

TEXTS = st.lists(st.text(st.sampled_from("aB \t\n\0é\u00a0İΣ中😀"), max_size=12), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.sampled_from([1, 50]))
def test_the_counts_are_scikit_learns(texts, repeats):
    texts = texts * repeats
    hashing = HashingVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), n_features=2**15, alternate_sign=False, norm=None
    )
    found = Characters().encode(Items("text", Path(), RowNumbers(range(len(texts))), texts))[0]
    assert (found != hashing.transform(texts)).nnz == 0
