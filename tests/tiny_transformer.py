"""A small, randomly initialised BERT in a folder, for tests that need no pretrained model."""

import random
from string import ascii_lowercase

WORDS = {"half true": ["sea", "sand"], "ложь": ["law", "judge"], "0": ["oil", "price"]}
FILLERS = ["we", "saw", "the", "old", "one", "then"]


def save(folder, seed=0):
    """The path of its weights. It reads 30 tokens at a time."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLERS, *ascii_lowercase]
    pieces += [word for words in WORDS.values() for word in words]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocabulary, model_max_length=32).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 32}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=4, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return str(folder / "model.safetensors")


def corpus(sizes=(24, 12, 6), seed=0):
    """Texts, labels and groups. Each class has words of its own among shared ones."""
    draw = random.Random(seed)
    labels = [label for label, size in zip(WORDS, sizes, strict=False) for _ in range(size)]
    draw.shuffle(labels)
    texts = [
        " ".join(draw.choices(WORDS[label], k=6) + draw.choices(FILLERS, k=draw.randint(1, 4)))
        for label in labels
    ]
    return texts, labels, [f"g{row // 3}" for row in range(len(labels))]
