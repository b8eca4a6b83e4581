"""jit_export_gpt2.py FOLDER MODEL: write a GPT-2 of Hugging Face's as ONNX, with a prompt and its logits."""

import sys
from pathlib import Path

import numpy as np
import torch
import transformers

folder = Path(sys.argv[1])
model = transformers.AutoModelForCausalLM.from_pretrained(f"distilbert/{sys.argv[2]}", use_cache=False).eval()
torch.manual_seed(0)
example = torch.randint(1000, 30000, (1, 64))
with torch.no_grad():
    np.savez(folder / "reference.npz", input=example.numpy(), output=model(example).logits.numpy())
    torch.onnx.export(model, (example,), folder / "model.onnx", input_names=["input"], verbose=False)
