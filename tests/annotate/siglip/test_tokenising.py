import random

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from annotate.siglip.models import SIGLIP_2
from annotate.siglip.store import prepare_model
from annotate.siglip.tokenising import BytePairTokenizer

WORDS = (
    "a dog photographers straße žluťoučký йога ελλάδα 海边的灯塔 ひらがな 강아지 สุนัข कुत्ता دراجة "
    "🐕 🏖️ 👩🏽‍🚒 𒀀 \U0010ffff \0 2019 e-bike's aaaaaaaaaaaaaaaaaaaaa ........ (1/2)"
)


def test_a_text_s_own_small_tokenizer_agrees_with_the_published_one():
    path = hf_hub_download(SIGLIP_2.repository, "tokenizer.json", revision=SIGLIP_2.revision)
    published, ours = Tokenizer.from_file(path).compile(), BytePairTokenizer(prepare_model(model=SIGLIP_2))
    words = WORDS.split(" ")
    chance = random.Random(0)
    texts = [chance.choice([" ", ""]).join(chance.choices(words, k=chance.randrange(6))) for _ in range(100)]
    for text in (*words, *texts):
        padded = published.encode(text, add_special_tokens=False).ids
        assert ours.encode(text) == [token for token in padded if token != SIGLIP_2.padding_token]
