"""Writes the folders beside it, by training tiny models that crash and are resumed.

    pip install torch transformers accelerate lightning stable-baselines3 hydra-core 'ray[tune]' tensorboard
    python record.py

Each launch is a process of its own. Checkpoints' weights are emptied afterwards.
"""

import os
import platform
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

socket.gethostname = platform.node = lambda: "node1"


def crash():
    """As a preemption would, after the writers' threads have had their turn."""
    import time

    time.sleep(0.3)
    os._exit(0)


def trainer(folder, report_to, crash_at):
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments, set_seed

    class Crash(TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step == int(crash_at):
                crash()

    set_seed(0)
    rows = [{"input_ids": (ids := (torch.arange(8) + n) % 16), "labels": ids} for n in range(32)]
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=16, n_positions=8, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    )
    options = TrainingArguments(
        folder,
        max_steps=40,
        learning_rate=0.02,
        logging_steps=2,
        save_steps=10,
        eval_strategy="steps",
        eval_steps=10,
        report_to=report_to,
    )
    job = Trainer(model, options, train_dataset=rows, eval_dataset=rows[:8], callbacks=[Crash()])
    job.train(resume_from_checkpoint=any(Path(folder).glob("checkpoint-*")))


def lightning(folder, loggers, crash_at, seed=0, lr=0.05):
    import lightning as pl
    import torch
    from lightning.pytorch.callbacks import ModelCheckpoint
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

    class Model(pl.LightningModule):
        def __init__(self, lr, seed, data, betas, activation, shape):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(4, 1)

        def loss(self, batch):
            return (self.layer(batch) - batch.sum(1, keepdim=True)).square().mean()

        def training_step(self, batch):
            if self.global_step == int(crash_at):
                for logger in self.loggers:
                    logger.save()
                    getattr(logger.experiment, "flush", lambda: None)()
                crash()
            self.log("train_loss", loss := self.loss(batch))
            return loss

        def validation_step(self, batch):
            self.log("val_loss", self.loss(batch))

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), self.hparams.lr, self.hparams.betas)

    pl.seed_everything(int(seed))
    data = torch.utils.data.DataLoader(torch.randn(40, 4), 4)
    made = [
        {"events": TensorBoardLogger, "csv": CSVLogger}[name](f"{folder}/{name}" if "+" in loggers else folder)
        for name in loggers.split("+")
    ]
    last = sorted(Path(folder).rglob("*.ckpt"), key=os.path.getmtime)[-1:]
    job = pl.Trainer(max_epochs=4, logger=made, log_every_n_steps=2, callbacks=[ModelCheckpoint()])
    model = Model(lr, int(seed), Path("data/points"), (0.9, 0.99), torch.nn.ReLU, {"width": 4, "depth": {"encoder": 1}})
    job.fit(model, data, data, ckpt_path=last[0] if last else None, weights_only=False)


def baselines(folder, formats, steps):
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import CheckpointCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.logger import configure

    env, saved = make_vec_env("CartPole-v1", seed=0), sorted(Path(folder).glob("*.zip"), key=os.path.getmtime)
    model = PPO.load(saved[-1], env) if saved else PPO("MlpPolicy", env, n_steps=64, seed=0, tensorboard_log=folder)
    if formats:
        model.set_logger(configure(folder, formats.split("+")))
    model.learn(int(steps), CheckpointCallback(256, folder), reset_num_timesteps=not saved)
    crash()


def hydra(*overrides):
    import hydra as library
    from hydra.core.config_store import ConfigStore
    from hydra.core.hydra_config import HydraConfig
    from torch.utils.tensorboard import SummaryWriter

    ConfigStore.instance().store("config", {"seed": 0, "optim": {"lr": 0.1, "eps": 1e-8}, "out": "runs/${now:%H-%M}"})

    @library.main(config_name="config", version_base=None)
    def train(config):
        with SummaryWriter(os.path.join(HydraConfig.get().runtime.output_dir, "tensorboard")) as writer:
            for step in range(10):
                writer.add_scalar("loss", (1 - config.optim.lr) ** step + config.seed / 100, step)

    sys.argv[1:] = ["--multirun", "hydra.sweep.dir=hydra/multirun/2026-01-05/10-30-00", *overrides]
    train()


def tune():
    """Ray's own trainable and loggers, without a cluster."""
    import ray.util
    from ray.tune import Trainable
    from ray.tune.logger import CSVLoggerCallback, JsonLoggerCallback, TBXLoggerCallback

    ray.util.get_node_ip_address = lambda: "127.0.0.1"

    class Bowl(Trainable):
        def step(self):
            return {"loss": (1 - self.config["lr"]) ** self.iteration, "eval": {"score": self.iteration / 5}}

    class Trial(SimpleNamespace):
        __hash__ = object.__hash__

    for number, (lr, width) in enumerate([(0.1, 64), (0.1, 128), (0.3, 64)]):
        config = {
            "lr": lr,
            "model": {"hidden_width": width, "activation": "relu"},
            "optimizer": "adamw",
            "schedule": "cosine",
        }
        chosen = f"activation=relu,hidden_width={width},lr={lr:.4f},optimizer=adamw,schedule=cosine"
        name = f"train_cifar_resnet_a3f9c_{number:05}_{number}_{chosen}_2026-01-05_10-30-00"
        (folder := Path("ray", name)).mkdir(parents=True)
        trial = Trial(local_path=str(folder), config=config, evaluated_params=config, init_local_path=lambda: None)
        trial.storage = trial.latest_checkpoint_result = None
        loggers, job = [CSVLoggerCallback(), JsonLoggerCallback(), TBXLoggerCallback()], Bowl(config)
        for logger in loggers:
            logger._restore_from_remote = lambda *_: None
            logger.log_trial_start(trial)
        for step in range(5):
            result = job.train()
            for logger in loggers:
                logger.log_trial_result(step, trial, result)
        for logger in loggers:
            logger.log_trial_end(trial)


def main():
    launches = [
        *(("trainer", "trainer", "tensorboard", step) for step in (15, 27, -1)),
        *(("trainer", "trainer-default", "none", step) for step in (15, -1)),
        *(("lightning", "lightning", "events+csv", step) for step in (17, -1)),
        *(("baselines", "sb3", "", steps) for steps in (384, 256)),
        ("baselines", "sb3-tables", "csv+json+tensorboard", 384),
        ("hydra", "seed=0,1", "optim.lr=0.1,0.3"),
        ("tune",),
    ]
    for old in filter(Path.is_dir, Path().iterdir()):
        shutil.rmtree(old)
    for launch in launches:
        subprocess.run([sys.executable, "record.py", *map(str, launch)], check=True)
    for path in list(Path().rglob("*")):
        if path.name in (
            "hydra.yaml",
            "multirun.yaml",
            "params.pkl",
            "record.log",
        ):  # The first two hold absolute paths.
            path.unlink()
        elif path.suffix in (".safetensors", ".pt", ".pth", ".ckpt", ".zip"):
            path.write_bytes(b"")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    globals()[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else main()
