"""Llama-family safetensors to a quantized GGUF file, one tensor at a time and without torch."""

import json
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from metaprompts.errors import InputError

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_STORED_AS = {"BF16": np.uint16, "F16": np.float16, "F32": np.float32}
_Q4, _Q8, _F32 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.F32
# Below this many weights, four bits cost too much accuracy and eight are fast enough.
_FOUR_BITS_FROM = 1_000_000_000
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[Any]:
        count = int(np.prod(self.shape))
        return np.fromfile(self.file, _STORED_AS[self.dtype], count, offset=self.offset).reshape(self.shape)

    def as_float(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        if self.dtype == "BF16":  # the upper half of a float32
            return (rows.astype(np.uint32) << 16).view(np.float32)
        return rows.astype(np.float32)


def check_convertible(name: str, folder: Path) -> None:
    """Refuse a model from its small files, before its weights are fetched."""
    config = _json(folder / "config.json")
    vocabulary = _json(folder / "tokenizer.json").get("model", {})
    if config.get("model_type") not in ARCHITECTURES:
        problem = f"its architecture is {config.get('model_type')!r}, not one of {', '.join(ARCHITECTURES)}"
    elif config.get("rope_scaling") or config.get("attention_bias") or config.get("quantization_config"):
        problem = "it uses scaled positions, attention biases or quantized weights"
    elif vocabulary.get("type") != "BPE" or vocabulary.get("byte_fallback"):
        problem = "its tokenizer is not byte-level BPE"
    elif not _chat_template(folder):
        problem = "it has no chat template, so it is not instruction-tuned"
    else:
        return
    raise InputError(f"Cannot convert {name}: {problem}. Name a GGUF build of it: embedded/OWNER/REPO/FILE.gguf.")


def convert(folder: Path, target: Path, advance: Callable[[float], None]) -> None:
    """Write the model in `folder` to `target`, calling `advance` with each share of the work done."""
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    tensors = [tensor for tensor in _tensors(folder) if not tensor.name.endswith("inv_freq")]
    four_bits = sum(int(np.prod(tensor.shape)) for tensor in tensors) >= _FOUR_BITS_FROM
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, config)

    kinds = [_precision(tensor, four_bits) for tensor in tensors]
    for tensor, kind in zip(tensors, kinds, strict=True):
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor, kind in zip(tensors, kinds, strict=True):
            writer.write_tensor_data(_quantized(tensor, kind, config))
            advance(1 / len(tensors))
    finally:
        writer.close()


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text("utf-8"))) if path.exists() else {}


def _tensors(folder: Path) -> Iterator[_Tensor]:
    for file in sorted(folder.glob("model*.safetensors")):
        with file.open("rb") as stream:
            (size,) = struct.unpack("<Q", stream.read(8))
            header = json.loads(stream.read(size))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            yield _Tensor(name, file, 8 + size + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"]))


def _precision(tensor: _Tensor, four_bits: bool) -> Any:
    if len(tensor.shape) == 1 or tensor.shape[-1] % 32:
        return _F32
    # The output layer shapes the very probabilities that we measure, so it keeps eight bits.
    return _Q4 if four_bits and "embed_tokens" not in tensor.name and "lm_head" not in tensor.name else _Q8


def _quantized(tensor: _Tensor, kind: Any, config: dict[str, Any]) -> NDArray[Any]:
    data = tensor.read()
    if "q_proj" in tensor.name or "k_proj" in tensor.name:
        # The hub stores each head's rotary halves apart; llama.cpp wants them interleaved.
        heads = config["num_attention_heads"] if "q_proj" in tensor.name else _key_value_heads(config)
        data = data.reshape(heads, 2, -1, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
    if kind == _F32:
        return tensor.as_float(data)
    blocks = (data[row : row + _ROWS_AT_ONCE] for row in range(0, len(data), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(tensor.as_float(block), kind) for block in blocks])


def _key_value_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _describe_network(writer: Any, config: dict[str, Any]) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_value_heads(config))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_theta") or config.get("rope_parameters", {}).get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm" if "Digits" in json.dumps(tokenizer["pre_tokenizer"]) else "llama-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    ends = config["eos_token_id"]
    writer.add_eos_token_id(ends[-1] if isinstance(ends, list) else ends)
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_add_bos_token(False)  # a chat template that wants one writes it
    writer.add_chat_template(_chat_template(folder))


def _chat_template(folder: Path) -> str | None:
    file = folder / "chat_template.jinja"
    template = (
        file.read_text("utf-8") if file.exists() else _json(folder / "tokenizer_config.json").get("chat_template")
    )
    return template if isinstance(template, str) else None
