"""Plots what llm.py measured, beside the built-in agents on the same seeds: plot.py FOLDER IMAGE [LEVEL]."""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main(folder: str, image: str, level: str = "1") -> None:
    def logged(stage: str, name: str) -> tuple[list[int], list[float]]:
        history = json.loads(Path(folder, stage, "trainer_state.json").read_text())["log_history"]
        return [row["step"] for row in history if name in row], [row[name] for row in history if name in row]

    stages = [json.loads(Path(folder, f"{stage}.json").read_text()) for stage in ("base", "sft", "grpo")]
    flags = f"eval --json --level {level} --episodes {len(stages[0]['rewards'])}"
    built_in = json.loads(subprocess.check_output([sys.executable, "-m", "immunoorg", *flags.split()]))["results"]

    figure, (sft, grpo, scores) = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
    sft.semilogy(*logged("sft", "loss"))
    sft.set(title="SFT", xlabel="step", ylabel="loss")
    grpo.errorbar(*logged("grpo", "reward"), logged("grpo", "reward_std")[1], fmt="o", markersize=3)
    grpo.set(title="GRPO", xlabel="step", ylabel="sampled reward, ± its deviation")
    names, rewards, margins = ([stage[key] for stage in stages] for key in ("stage", "reward", "margin"))
    scores.errorbar(names, rewards, margins, fmt="o", capsize=4)
    for result in built_in:
        reward = result["metrics"]["total_reward"]["mean"]
        scores.axhline(reward, color="grey", linestyle=":")
        scores.annotate(result["agent"], (2.95, reward), ha="right", va="top", color="dimgrey")
    scores.set(title="Test seeds", ylabel="reward, with its 95% interval", xlim=(-0.5, 3), ymargin=0.1)
    scores.autoscale(axis="y")
    figure.savefig(image, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
