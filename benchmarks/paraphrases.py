"""Grow the OpenStax training questions with Flan-T5 paraphrases (paper, section 3.7)."""

import numpy as np
import pandas as pd

MODEL = "google/flan-t5-small"
# Shorter prompts, such as "Paraphrase: …", make the model answer the question instead.
PROMPTS = (
    "Here is a question: {}\nWrite the same question using different words.",
    'Generate a question that has the same meaning as the question "{}"',
    "Here is a question: {}\nWrite the same question more simply, for students.",
    "Here is a question: {}\nWrite a differently worded question with the same answer.",
)
SAMPLING = (
    {"temperature": 0.7, "top_p": 0.9, "repetition_penalty": 1.0},
    {"temperature": 0.9, "top_p": 0.92, "repetition_penalty": 1.1},
    {"temperature": 1.0, "top_p": 0.95, "repetition_penalty": 1.2},
)


def paraphrase(texts, variant, folder):
    """One rewording of every text. Each variant has its own prompt, sampling and seed."""
    path = folder / f"paraphrases-{variant}.json"
    if not path.exists():
        pd.Series(_generate(texts, variant)).to_json(path, orient="values")
    return pd.read_json(path, typ="series").tolist()


def _generate(texts, variant):
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    torch.manual_seed(variant)
    reworded = list(texts)
    by_length = np.argsort([len(text) for text in texts])
    for batch in np.array_split(by_length, len(texts) // 64 + 1):
        prompts = [PROMPTS[variant % len(PROMPTS)].format(texts[i]) for i in batch]
        inputs = tokenizer(prompts, return_tensors="pt", padding=True, truncation=True)
        tokens = model.generate(
            **inputs,
            do_sample=True,
            top_k=50,
            max_new_tokens=min(inputs["input_ids"].shape[1], 48),
            **SAMPLING[variant % len(SAMPLING)],
        )
        for i, text in zip(
            batch, tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True
        ):
            reworded[i] = text.strip() or texts[i]
    return reworded
