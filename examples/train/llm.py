"""Trains a language model on ImmunoOrg: SFT on the expert's episodes, then GRPO on the environment's reward.

It scores the model on test seeds before and after each stage. The defaults suit a CPU.
"""

import argparse
import functools
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import supports_tool_calling

from immunoorg.trl import ImmunoOrgRollout

TEST = 2**41  # the first seed of that split

# For a ChatML model that knows no tools: a call is act({...}), which takes few tokens.
CHAT_TEMPLATE = """{% for m in messages %}<|im_start|>{{ m.role }}
{% if m.role == "assistant" %}{% generation %}{{ m.content }}{% for c in m.tool_calls or [] %}\
{{ c.function.name }}({{ c.function.arguments | tojson(separators=(",", ":")) }}){% endfor %}<|im_end|>\
{% endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif %}{{ "\\n" }}{% endfor %}\
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
CALL = {"type": "function", "function": {"name": "act", "arguments": "{content}"}}
RESPONSE_TEMPLATE = {
    "defaults": {"role": "assistant"},
    "start_anchor": "<|im_start|>assistant\n",
    "fields": {
        "tool_calls": {"open": "act(", "close": ")", "repeats": True, "content": "json", "transform": CALL},
        "content": {"close": "<|im_end|>", "content": "text"},
    },
}


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    for name, default, meaning in (
        ("model", "HuggingFaceTB/SmolLM2-135M-Instruct", "its name on Hugging Face, or its folder"),
        ("out", "immunoorg-model", "a folder for the models and their logs"),
        ("level", 1, "1 to 4"),
        ("episodes", 200, "of the expert's, for SFT"),
        ("sft-rate", 5e-4, "SFT's learning rate"),
        ("batch", 1, "episodes in a forward pass"),
        ("steps", 8, "of GRPO"),
        ("groups", 1, "episodes in a step of GRPO"),
        ("group-size", 8, "rollouts of each"),
        ("grpo-rate", 1e-5, "GRPO's learning rate"),
        ("turns", 20, "the most in a rollout, after which it is played out idle"),
        ("tests", 48, "episodes for each score"),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default, help=meaning)
    parser.add_argument("--rules", action="store_true", help="put the rules in each prompt, which doubles its cost")
    return parser.parse_args()


def prompts(seeds: range) -> Dataset:
    return Dataset.from_list([{"prompt": [{"role": "user", "content": ""}], "seed": seed} for seed in seeds])


def main() -> None:
    args = parse_flags()
    set_seed(0)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    if not supports_tool_calling(tokenizer):
        tokenizer.chat_template, tokenizer.response_template = CHAT_TEMPLATE, RESPONSE_TEMPLATE
    gpu = torch.cuda.is_available()
    common = {"use_cpu": not gpu, "bf16": True, "gradient_checkpointing": gpu, "logging_steps": 1, "report_to": []}
    rollout = functools.partial(ImmunoOrgRollout, rules=args.rules, difficulty=args.level)

    def grpo(seeds: range, watch: list[Any], **config: Any) -> GRPOTrainer:
        config |= {"max_tool_calling_iterations": args.turns, "max_completion_length": 200 * args.turns}
        config |= {"generation_kwargs": {"max_new_tokens": 64}, "num_generations": args.group_size}
        return GRPOTrainer(
            model, watch, GRPOConfig(f"{args.out}/grpo", **common, **config), prompts(seeds),
            processing_class=tokenizer, environment_factory=rollout,
        )  # fmt: skip

    def score(stage: str) -> None:
        rewards: list[float] = []

        def note(environments: list[ImmunoOrgRollout], **_: Any) -> list[float]:
            rewards.extend(environment.get_reward() for environment in environments)
            return [0.0] * len(environments)

        grpo(range(1), [note], num_generations_eval=1).evaluate(prompts(range(TEST, TEST + args.tests)))
        figures = {"stage": stage, "reward": statistics.mean(rewards)}
        figures["margin"] = 1.96 * statistics.stdev(rewards) / len(rewards) ** 0.5
        Path(args.out, f"{stage}.json").write_text(json.dumps(figures | {"rewards": rewards}))
        print(json.dumps(figures), flush=True)

    def train(trainer: Any, stage: str) -> None:
        trainer.train()
        trainer.save_model()
        trainer.save_state()
        score(stage)

    score("base")

    flags = f"dataset --level {args.level} --episodes {args.episodes} --rules={args.rules}"
    lines = subprocess.check_output([sys.executable, "-m", "immunoorg", *flags.split()]).splitlines()
    tools = [get_json_schema(rollout().act)]  # as GRPO will show them
    rows = [{"messages": json.loads(line)["messages"], "tools": tools} for line in lines]
    config = SFTConfig(
        f"{args.out}/sft", **common, assistant_only_loss=True, max_length=None, num_train_epochs=1,
        learning_rate=args.sft_rate, warmup_steps=10, per_device_train_batch_size=args.batch, save_strategy="no",
    )  # fmt: skip
    episodes = Dataset.from_list(rows, on_mixed_types="use_json")
    train(SFTTrainer(model, config, train_dataset=episodes, processing_class=tokenizer), "sft")

    unseen = range(args.episodes, args.episodes + args.steps * args.groups)
    passes = args.groups * args.group_size // args.batch
    trainer = grpo(
        unseen, [], max_steps=args.steps, learning_rate=args.grpo_rate, save_strategy="no",
        per_device_train_batch_size=args.batch, gradient_accumulation_steps=passes,
    )  # fmt: skip
    train(trainer, "grpo")


if __name__ == "__main__":
    main()
