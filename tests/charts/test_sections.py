import pytest

from tbdesk.charts.sections import sections

# The tags of real frameworks, in the order in which they should be shown.
ORDERS = {
    "hugging face": "train/loss train/grad_norm train/learning_rate train/epoch eval/loss eval/accuracy eval/runtime",
    "lightning": "train_loss_epoch train_loss_step val_loss val_acc lr-Adam epoch",
    "lightning with sections": "train/loss val/loss val/acc epoch",
    "keras": "epoch_loss epoch_accuracy epoch_learning_rate",
    "pytorch's tutorial": "Loss/test Loss/train Accuracy/test Accuracy/train",
    "ultralytics": "train/box_loss train/cls_loss val/box_loss metrics/mAP50(B) metrics/recall(B) lr/pg0",
    "stable-baselines": "rollout/ep_rew_mean rollout/ep_len_mean train/loss train/value_loss train/clip_range time/fps",
    "cleanrl": "charts/episodic_return charts/episodic_length charts/SPS losses/entropy losses/value_loss",
    "layers": "train/loss eval/top1 block/2/aux_loss block/10/aux_loss grad_norm/fc",
}


@pytest.mark.parametrize("framework", ORDERS)
def test_the_loss_or_the_reward_comes_first_and_counters_come_last(framework):
    expected = ORDERS[framework].split()
    assert [tag for _, tags in sections(sorted(expected)) for tag in tags] == expected
