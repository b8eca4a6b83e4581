"""Greedy text generation with distilgpt2 and a KV cache. It needs `pip install torch torch-mlir transformers`."""

import sys

import torch
from mlir import jit
from torch.export import Dim
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

NAME, COUNT = "distilbert/distilgpt2", 20
tokenizer = AutoTokenizer.from_pretrained(NAME)
module = AutoModelForCausalLM.from_pretrained(NAME).eval()
config = module.config


def cache_of(length: int) -> DynamicCache:
    shape = 1, config.n_head, length, config.n_embd // config.n_head
    return DynamicCache([(torch.zeros(shape), torch.zeros(shape)) for _ in range(config.n_layer)])


# One model serves the prompt and every step, since both the new tokens and the cache may have any length.
new, past = Dim("new", max=512), Dim("past", max=512)
model = jit.load(
    module,
    (torch.zeros(1, 3, dtype=torch.long), cache_of(4)),
    dynamic_shapes=({1: new}, [[{2: past}] * config.n_layer] * 2),
)

prompt = tokenizer(" ".join(sys.argv[1:]) or "The best way to learn a language is", return_tensors="pt").input_ids
tokens, cache, text = prompt, cache_of(0), prompt
for _ in range(COUNT):
    logits, cache = model(tokens, cache).to_tuple()
    tokens = logits[:, -1:].argmax(-1)
    text = torch.cat([text, tokens], 1)
print(tokenizer.decode(text[0]))

# PyTorch would have chosen each of those tokens too.
with torch.no_grad():
    assert torch.equal(module(text).logits[:, -COUNT - 1 : -1].argmax(-1), text[:, -COUNT:])
