"""Reads a JSON list of texts, and writes how many tokens each has."""

import json
import sys

from tokenizers import Tokenizer

tokenizer = Tokenizer.from_pretrained(sys.argv[1]).compile()
texts: list[str] = json.load(sys.stdin)
json.dump([len(encoding.ids) for encoding in tokenizer.encode_batch(texts)], sys.stdout)
