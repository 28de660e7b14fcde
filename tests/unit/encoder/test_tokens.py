import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import BertTokenizer, RobertaTokenizer

from pnrelabel.models.encoder.tokens import Tokeniser

WORDS = ["iron", "low", "a", "irons", "low,a", "unknown" * 9, "[SEP]", "</s>", "é", "鉄", "\n", " " * 40, ""]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join)


def bert():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "iron", "low", "a", "##s", ",", "e"]
    return BertTokenizer(vocab={token: number for number, token in enumerate(tokens)})


def roberta():
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", "ĠĠ", "lo", *"abinorlsw,"]
    return RobertaTokenizer(
        vocab={token: number for number, token in enumerate(tokens)}, merges=[("l", "o"), ("Ġ", "Ġ")]
    )


@pytest.mark.parametrize("make", [bert, roberta])
@settings(derandomize=True, deadline=None)
@given(st.lists(TEXTS | st.tuples(TEXTS, TEXTS), max_size=6), st.integers(6, 24))
def test_tokens_are_those_of_the_tokenizer_with_truncation(make, texts, max_tokens):
    own = make().backend_tokenizer
    own.enable_truncation(max_tokens)
    own.encode_special_tokens = True
    expected = [[encoding.ids, encoding.type_ids] for encoding in own.encode_batch(texts)]
    assert [tokens.tolist() for tokens in Tokeniser(make(), max_tokens)(texts)] == expected


def test_a_special_token_in_an_abstract_is_text():
    (tokens,) = Tokeniser(bert(), 64)([("iron", "low [SEP] low")])
    assert tokens[0].tolist().count(3) == 2


def test_each_label_and_the_start_of_each_article_is_tokenised_once(monkeypatch):
    tokenizer, seen = bert(), []
    backend = type(tokenizer.backend_tokenizer)
    encode = backend.encode_batch_fast
    monkeypatch.setattr(backend, "encode_batch_fast", lambda *args, **kw: seen.extend(args[1]) or encode(*args, **kw))
    Tokeniser(tokenizer, 16)([(label, word * 1000) for label in ("a", "low", "iron") for word in ("iron ", "low ")])
    assert len(seen) == 5
    assert max(map(len, seen)) < 200
