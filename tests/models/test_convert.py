"""A converted model computes what its safetensors source describes."""

import asyncio
import json
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

from ladder.models import llama
from ladder.models.convert import convert, convertible
from tests.support.local import TINY, small_model, tiny_gguf, write_tiny_model


def reference_logprobs(tensors, config, tokens):
    """The next token's, by the Llama architecture as transformers lays it out."""
    heads, count = config["num_attention_heads"], len(tokens)
    size = config["hidden_size"] // heads
    angles = np.outer(range(count), config["rope_theta"] ** (-np.arange(0, size, 2) / size))

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + config["rms_norm_eps"]) * tensors[name]

    def by_head(x, name):
        split = (x @ tensors[name].T).reshape(count, -1, size).swapaxes(0, 1)
        return split.repeat(heads // len(split), 0)

    def rotated(x):
        (first, second), cos, sin = np.split(x, 2, -1), np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)

    state = tensors["model.embed_tokens"][tokens]
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        x = norm(state, f"{layer}.input_layernorm")
        q, k, v = (by_head(x, f"{layer}.self_attn.{each}_proj") for each in "qkv")
        scores = np.tril(np.exp(rotated(q) @ rotated(k).swapaxes(1, 2) / size**0.5))
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(count, -1)
        state = state + mixed @ tensors[f"{layer}.self_attn.o_proj"].T
        x = norm(state, f"{layer}.post_attention_layernorm")
        gate, up = (x @ tensors[f"{layer}.mlp.{each}_proj"].T for each in ("gate", "up"))
        state = state + (gate / (1 + np.exp(-gate)) * up) @ tensors[f"{layer}.mlp.down_proj"].T
    logits = norm(state[-1], "model.norm") @ tensors["model.embed_tokens"].T
    return logits - np.log(np.exp(logits).sum())


def served(path, route, body):
    async def ask():
        async with llama.serve(path, "model", 256) as server:
            key = {"Authorization": f"Bearer {server.key}"}
            request = Request(server.address + route, json.dumps(body).encode("ascii"), key)
            with build_opener(ProxyHandler({})).open(request) as answer:
                return json.load(answer)

    return asyncio.run(ask())


def test_llama_cpp_predicts_what_the_source_weights_do(tmp_path):
    tensors, tokens = write_tiny_model(tmp_path), list(range(40, 100, 3))
    convert(tmp_path, tmp_path / "tiny.gguf")
    # The grammar keeps the one token whole: half a character comes back with no probabilities.
    body = {"prompt": tokens, "n_predict": 1, "n_probs": 259, "grammar": 'root ::= "z"'}
    [step] = served(tmp_path / "tiny.gguf", "/completion", body)["completion_probabilities"]
    found = {each["id"]: each["logprob"] for each in step["top_logprobs"]}
    expected = reference_logprobs(tensors, TINY, tokens)
    assert [found[token] for token in range(259)] == pytest.approx(expected, abs=0.2)


def test_the_same_source_gives_the_same_bytes(tmp_path):
    first, second = (tiny_gguf(tmp_path / name) for name in ("first.gguf", "second.gguf"))
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        {"architectures": ["Qwen2ForCausalLM"]},
        {"rope_scaling": {"rope_type": "llama3"}},
        {"attention_bias": True},
        {"head_dim": 64},
        {"vocab_size": 300},
    ],
)
def test_a_near_miss_is_not_converted(tmp_path, change):
    write_tiny_model(tmp_path, **change)
    assert not convertible(tmp_path)


@pytest.mark.model
def test_the_published_tokenizer_survives():
    body = {"content": "<|im_start|>user\nOrder 123 shipped", "with_pieces": True}
    pieces = [each["piece"] for each in served(small_model().path, "/tokenize", body)["tokens"]]
    assert pieces == ["<|im_start|>", "user", "\n", "Order", " ", "1", "2", "3", " shipped"]
