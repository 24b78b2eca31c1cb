"""Makes sentence embeddings for `bench.grid others --embeddings`.

pip install huggingface-hub onnxruntime "tokenizers>=1"
python -m bench.embed TABLE.csv COLUMN OUT.npy
"""

import sys

import numpy as np
import polars as pl
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"


def embed(sentences: list[str]) -> np.ndarray:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    encode = tokenizer.compile().encode
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def mean_of_tokens(sentence: str) -> np.ndarray:
        ids = np.array([encode(sentence).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        return model.run(None, inputs)[0][0].mean(axis=0)

    return np.array([mean_of_tokens(sentence) for sentence in sentences])


if __name__ == "__main__":
    table, column, out = sys.argv[1:]
    np.save(out, embed(pl.read_csv(table)[column].to_list()))
