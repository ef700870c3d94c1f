"""A safetensors model to an 8-bit GGUF file, without torch.

It knows one family: the Llama architecture with SmolLM's tokenizer. Anything else is refused,
since a near miss would load and then talk nonsense.
"""

import json
import mmap
from collections.abc import Iterator, Mapping
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from ladder.core.fields import Json

DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")
"""The small files, which say whether the weights are worth downloading."""

_FLOATS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0


def _described(folder: Path) -> list[Json]:
    return [json.loads((folder / name).read_bytes()) for name in DESCRIPTION]


def convertible(folder: Path) -> bool:
    """Whether a folder's `DESCRIPTION` files are of a chat model that `convert` gets right."""
    config, tokenizer, settings = _described(folder)
    splitters = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers") or [{}]
    extras = ("rope_scaling", "rope_interleaved", "attention_bias", "mlp_bias")
    head_size = config.get("hidden_size", 0) // config.get("num_attention_heads", 1)
    return bool(
        config.get("architectures") == ["LlamaForCausalLM"]
        and not any(config.get(extra) for extra in extras)
        and "rope_theta" in config
        and config.get("head_dim", head_size) == head_size
        and [splitter.get("type") for splitter in splitters] == ["Digits", "ByteLevel"]
        and splitters[0].get("individual_digits")
        and not tokenizer.get("normalizer")
        and len(tokenizer["model"]["vocab"]) == config["vocab_size"]
        and isinstance(settings.get("chat_template"), str)
    )


def convert(folder: Path, target: Path) -> None:
    """The same files always give the same bytes, so a second machine keeps the first's trials."""
    config, tokenizer, settings = _described(folder)
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(settings["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for shard in sorted(folder.glob("*.safetensors")):
        for name, weights in _tensors(shard):
            if name.endswith("q_proj.weight"):
                weights = _rotary(weights, config["num_attention_heads"])
            elif name.endswith("k_proj.weight"):
                weights = _rotary(weights, config["num_key_value_heads"])
            renamed = names.get_name(name, try_suffixes=[".weight"]) or name
            if weights.ndim == 1:
                writer.add_tensor(renamed, weights)
            else:
                writer.add_tensor(renamed, gguf.quantize(weights, _EIGHT_BIT), raw_dtype=_EIGHT_BIT)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: Mapping[str, Json]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: Mapping[str, Json], tokenizer: Mapping[str, Json]
) -> None:
    numbers, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(shard: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Parsed by hand, since the safetensors package cannot give bfloat16 to numpy."""
    with shard.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    for name in sorted(set(header) - {"__metadata__"}):
        entry = header[name]
        first, last = entry["data_offsets"]
        values = np.frombuffer(data[start + first : start + last], _FLOATS[entry["dtype"]])
        if entry["dtype"] == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        yield name, values.astype(np.float32, copy=False).reshape(entry["shape"])


def _rotary(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates a head's first half with its second; llama.cpp rotates neighbours."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
