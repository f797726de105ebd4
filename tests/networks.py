"""Tiny networks with random weights, saved in folders, so that nothing is downloaded."""

import json

import numpy as np
import pytest

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
CROPPING = {
    "image_processor_type": "CLIPImageProcessor",
    "size": 19,
    "crop_size": 16,
    "image_mean": [0.4, 0.5, 0.6],
    "image_std": [0.2, 0.3, 0.4],
}
WORDS = {"cat": ["cat", "purr", "claw"], "dog": ["dog", "bark", "bone"], "owl": ["owl", "hoot", "wing"]}
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", *(w for words in WORDS.values() for w in words)]


def texts(n, seed):
    rng, labels = np.random.default_rng(seed), np.resize(list(WORDS), n)
    return [" ".join(rng.choice([*WORDS[label], "the"], 7)) for label in labels], labels


def _tokenizer(folder, seed):
    pytest.importorskip("torch").manual_seed(seed)
    transformers = pytest.importorskip("transformers")
    vocabulary = {word: index for index, word in enumerate(VOCABULARY)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=16).save_pretrained(folder)
    return transformers


def text_network(folder, seed=0):
    transformers = _tokenizer(folder, seed)
    config = transformers.BertConfig(vocab_size=len(VOCABULARY), max_position_embeddings=16, **SMALL)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def dual_network(folder, family, **processing):
    """CLIP or SigLIP."""
    transformers = _tokenizer(folder, 0)
    text = SMALL | {"vocab_size": len(VOCABULARY), "max_position_embeddings": 16, "eos_token_id": 3}
    config = transformers.AutoConfig.for_model(
        family, text_config=text, vision_config=SMALL | {"image_size": 16, "patch_size": 8}, projection_dim=8
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    settings = CROPPING if family == "clip" else {"image_processor_type": "ViTImageProcessor", "size": 16}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings | processing))
    return str(folder)
