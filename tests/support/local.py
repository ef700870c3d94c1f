"""Real models for tests: the smallest published one, and a tiny random one made on the spot."""

import json
from pathlib import Path

import numpy as np

from ladder.models import weights
from tests.support.playing import require

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"

TINY = {
    "architectures": ["LlamaForCausalLM"],
    "num_hidden_layers": 2,
    "hidden_size": 128,
    "intermediate_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100,
    "vocab_size": 259,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def small_model():
    """Downloaded into the user's own cache, once."""
    try:
        return weights.find(SMALL, Path())
    except weights.Unreachable as error:
        return require(str(error))


def write_tiny_model(folder, seed=0, **config):
    """A safetensors repository of SmolLM's family. Returns its tensors."""
    from gguf.vocab import bytes_to_unicode

    special = ["<|im_start|>", "<|im_end|>"]
    tokens = [*special, *bytes_to_unicode().values(), "ab"]
    splitters = [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]
    tokenizer = {
        "model": {"vocab": {each: n for n, each in enumerate(tokens)}, "merges": [["a", "b"]]},
        "added_tokens": [{"content": each, "special": True} for each in special],
        "pre_tokenizer": {"pretokenizers": splitters},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {
        "config.json": TINY | config,
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {"chat_template": _TEMPLATE},
    }.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return _write_tensors(folder / "model.safetensors", np.random.default_rng(seed))


def _write_tensors(path, random):
    shapes = {"model.embed_tokens": (259, 128), "model.norm": (128,)}
    layer = {
        "input_layernorm": (128,),
        "post_attention_layernorm": (128,),
        "self_attn.q_proj": (128, 128),
        "self_attn.k_proj": (64, 128),
        "self_attn.v_proj": (64, 128),
        "self_attn.o_proj": (128, 128),
        "mlp.gate_proj": (64, 128),
        "mlp.up_proj": (64, 128),
        "mlp.down_proj": (128, 64),
    }
    shapes |= {f"model.layers.{n}.{name}": shape for n in (0, 1) for name, shape in layer.items()}
    header, data, tensors = {}, b"", {}
    for name, shape in shapes.items():
        values = random.normal(len(shape) == 1, 0.12, shape).astype(np.float32)
        halves = (values.view(np.uint32) >> 16).astype("<u2")
        offsets = [len(data), len(data) + halves.nbytes]
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
        data += halves.tobytes()
        tensors[name] = (halves.astype(np.uint32) << 16).view(np.float32)
    head = json.dumps(header).encode("ascii")
    path.write_bytes(len(head).to_bytes(8, "little") + head + data)
    return tensors


def tiny_gguf(path, seed=0):
    from ladder.models.convert import convert

    write_tiny_model(path.with_suffix(""), seed)
    convert(path.with_suffix(""), path)
    return path
