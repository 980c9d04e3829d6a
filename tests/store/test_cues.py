from hypothesis import given
from hypothesis import strategies as st

from sayso.store.secrets.cues import Cues

words = st.text("kpaxy ", min_size=1, max_size=4).map(str.encode)


@given(st.lists(words, max_size=8), st.lists(words, max_size=8).map(b"".join))
def test_no_word_is_missed_however_the_words_overlap(wanted, text):
    assert Cues(wanted).within(text) >= {word for word in wanted if word in text}


def test_a_word_that_is_not_there_is_not_found():
    assert Cues([b"token", b"key", b"salt", b"pw"]).within(b"a broken key, by default") == {b"key"}
