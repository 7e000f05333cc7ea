"""Trains a language model on ImmunoOrg: SFT on the expert's episodes, then GRPO on the environment's reward.

It scores the model on test seeds before and after each stage.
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
from trl.chat_template_utils import add_response_schema, parse_response, supports_tool_calling

from immunoorg.trl import ImmunoOrgRollout

TEST = 2**41  # the first seed of that split
TURN_TOKENS = 40

# For a model that knows no tools: a call is act({...}), which takes few tokens.
CHAT_TEMPLATE = """{% for m in messages %}{{ bos_token }}{{ m.role }}
{% if m.role == "assistant" %}{% generation %}{{ m.content }}{% for c in m.tool_calls or [] %}\
{{ c.function.name }}({{ c.function.arguments | tojson(separators=(",", ":")) }}){% endfor %}{{ eos_token }}\
{% endgeneration %}{% else %}{{ m.content }}{{ eos_token }}{% endif %}{% endfor %}\
{% if add_generation_prompt %}{{ bos_token }}assistant
{% endif %}"""


def teach_tools(tokenizer: Any) -> None:
    call = {"type": "function", "function": {"name": "act", "arguments": "{content}"}}
    tokenizer.chat_template = CHAT_TEMPLATE
    tokenizer.response_template = {
        "defaults": {"role": "assistant"},
        "start_anchor": f"{tokenizer.bos_token}assistant\n",
        "fields": {
            "tool_calls": {"open": "act(", "close": ")", "repeats": True, "content": "json", "transform": call},
            "content": {"close": tokenizer.eos_token, "content": "text"},
        },
    }


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    for name, default, meaning in (
        ("model", "EleutherAI/pythia-14m", "its name on Hugging Face, or its folder"),
        ("out", "immunoorg-model", "a folder for the models and their logs"),
        ("level", 1, "1 to 4"),
        ("episodes", 100, "of the expert's, for SFT"),
        ("sft-rate", 1e-3, "SFT's learning rate"),
        ("batch", 1, "episodes in a forward pass"),
        ("steps", 24, "of GRPO"),
        ("groups", 1, "episodes in a step of GRPO"),
        ("group-size", 8, "rollouts of each"),
        ("grpo-rate", 1e-5, "GRPO's learning rate"),
        ("turns", 30, "the most in a rollout, after which it is played out idle"),
        ("tests", 128, "episodes for each score"),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default, help=meaning)
    parser.add_argument("--rules", action="store_true", help="put the rules in each prompt, which doubles its cost")
    return parser.parse_args()


def play(model: Any, tokenizer: Any, rollouts: list[ImmunoOrgRollout], seeds: range, turns: int) -> list[float]:
    """Returns the rewards of the model's likeliest moves. As in GRPO, a turn without a call is its last."""
    tools = [get_json_schema(rollouts[0].act)]
    rollouts = rollouts[: len(seeds)]
    chats: dict[ImmunoOrgRollout, list[Any]] = {
        env: [{"role": "user", "content": env.reset(seed=seed)}] for env, seed in zip(rollouts, seeds, strict=True)
    }
    for _ in range(turns):
        asked = tokenizer.apply_chat_template(
            list(chats.values()), tools, add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(model.device)
        with torch.autocast(model.device.type, torch.bfloat16, enabled=model.device.type == "cuda"):
            said = model.eval().generate(**asked, max_new_tokens=TURN_TOKENS, do_sample=False, use_cache=True)
        for env, prefix, ids in zip(list(chats), asked.input_ids.tolist(), said.tolist(), strict=True):
            message = parse_response(tokenizer, ids[len(prefix) :], prefix=prefix, tools=tools)
            if (calls := message.get("tool_calls")) and isinstance(calls[0]["function"]["arguments"], dict):
                reply = env.act(**calls[0]["function"]["arguments"])
                chats[env] += [message | {"content": "", "tool_calls": calls[:1]}, {"role": "tool", "content": reply}]
            else:
                del chats[env]
        if not chats:
            break
    return [env.get_reward() for env in rollouts]


def main() -> None:
    args = parse_flags()
    set_seed(0)
    gpu = torch.cuda.is_available()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each length of text
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32).to("cuda" if gpu else "cpu")
    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if not supports_tool_calling(tokenizer):
        teach_tools(tokenizer)
    elif not tokenizer.response_template:
        add_response_schema(tokenizer)
    common = {
        "use_cpu": not gpu,
        "bf16": gpu,  # many processors would emulate it, ten times slower
        "gradient_checkpointing": False,
        "per_device_train_batch_size": args.batch,
    }
    common |= {"logging_steps": 1, "report_to": [], "save_strategy": "no"}
    rollout = functools.partial(ImmunoOrgRollout, rules=args.rules, difficulty=args.level)
    rollouts = [rollout() for _ in range(args.groups * args.group_size)]
    Path(args.out).mkdir(parents=True, exist_ok=True)

    def score(stage: str) -> None:
        seeds, rewards = range(TEST, TEST + args.tests), []
        for first in range(0, args.tests, len(rollouts)):
            rewards += play(model, tokenizer, rollouts, seeds[first:][: len(rollouts)], args.turns)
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
    tools = [get_json_schema(rollouts[0].act)]  # as GRPO will show them
    rows = [{"messages": json.loads(line)["messages"], "tools": tools} for line in lines]
    sft = SFTConfig(
        f"{args.out}/sft", **common, assistant_only_loss=True, max_length=None, num_train_epochs=1,
        learning_rate=args.sft_rate, warmup_steps=10,
    )  # fmt: skip
    episodes = Dataset.from_list(rows, on_mixed_types="use_json")
    train(SFTTrainer(model, sft, train_dataset=episodes, processing_class=tokenizer), "sft")

    unseen = range(args.episodes, args.episodes + args.steps * args.groups)
    prompts = Dataset.from_list([{"prompt": [{"role": "user", "content": ""}], "seed": seed} for seed in unseen])
    grpo = GRPOConfig(
        f"{args.out}/grpo", **common, max_steps=args.steps, shuffle_dataset=False,
        learning_rate=args.grpo_rate, lr_scheduler_type="constant",
        num_generations=args.group_size, gradient_accumulation_steps=len(rollouts) // args.batch,
        max_tool_calling_iterations=args.turns, max_completion_length=200 * args.turns,
        generation_kwargs={"max_new_tokens": TURN_TOKENS, "use_cache": True},
    )  # fmt: skip
    train(GRPOTrainer(model, [], grpo, prompts, processing_class=tokenizer, environment_factory=rollout), "grpo")


if __name__ == "__main__":
    main()
