"""The other tools that could do the tagging, each used as well as we know how."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pycrfsuite

from dastream.corpus.lines import Line


def minilm() -> Callable[[Sequence[str]], int]:
    """Classifies a text with all-MiniLM-L6-v2 in 8 bits on one thread. Its output layer's values are moot."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model_quantized.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    output = np.ones((384, 13), np.float32)

    def classify(words: Sequence[str]) -> int:
        ids = np.array([tokenizer.encode(" ".join(words)).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return int((session.run(None, inputs)[0][0].mean(axis=0) @ output).argmax())

    return classify


def paper_features(words: Sequence[str], ends: Sequence[bool]) -> list[list[str]]:
    """Rohdin & Shinoda's features: word 1- to 3-grams within two words, and the boundary."""
    padded = ["<s>", "<s>", *words, "</s>", "</s>"]
    return [
        [
            *(f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}"),
            *(f"f{a} {b}", f"g{b} {c}", f"h{c} {d}", f"i{d} {e}"),
            *(f"j{a} {b} {c}", f"k{b} {c} {d}", f"l{c} {d} {e}"),
            "last" if end else "inside",
        ]
        for a, b, c, d, e, end in zip(
            padded, padded[1:], padded[2:], padded[3:], padded[4:], ends, strict=False
        )
    ]


def streams(lines: Sequence[Line]) -> list[tuple[list[str], list[bool], list[str]]]:
    """Each speaker's words in each meeting, whether each ends an act, and its act's label."""
    found: dict[tuple[str, str], tuple[list[str], list[bool], list[str]]] = {}
    for line in lines:
        words, ends, labels = found.setdefault((line.dialog, line.speaker), ([], [], []))
        own = line.text.split()
        words += own
        ends += [False] * (len(own) - 1) + [True]
        labels += [line.label or ""] * len(own)
    return list(found.values())


def crfsuite(training: Callable[[], Sequence[Line]], path: Path) -> pycrfsuite.Tagger:
    """The paper's model in CRFsuite. Its features decide its speed, so a few iterations are enough."""
    if not path.exists():
        trainer = pycrfsuite.Trainer(params={"c2": 1.0, "max_iterations": 10}, verbose=False)
        for words, ends, labels in streams(training()):
            tags = [f"{label} {end}" for label, end in zip(labels, ends, strict=True)]
            trainer.append(paper_features(words, ends), tags)
        trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger
