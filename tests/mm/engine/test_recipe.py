"""The default recipe as it ships, on a small network."""

from types import SimpleNamespace

import pytest
import torch
from support.blobs import SIZE, blob_frames
from support.generated import write_public_downloads
from support.jobs import Recorder, run_job, small_config
from support.processes import one_rank

from steadytrack.errors import InputError
from steadytrack.media.images import write_image
from steadytrack.mm.engine import blending
from steadytrack.mm.engine.checkpoints import read_checkpoint


def write_voc(folder):
    ((image, _),) = blob_frames(1, seed=7)
    write_image(folder / "JPEGImages" / "000005.jpg", image)
    box = "<bndbox><xmin>9</xmin><ymin>9</ymin><xmax>40</xmax><ymax>70</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in ("dog", "person"))
    size = f"<size><width>{SIZE[0]}</width><height>{SIZE[1]}</height></size>"
    for name, text in {
        "Annotations/000005.xml": f"<annotation>{size}{objects}</annotation>",
        "ImageSets/Main/trainval.txt": "000005\n",
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)


def two_steps(data_root, work_dir):
    config = small_config("yolox-nano_1xb8-1500_any-night", data_root, work_dir)
    config.train_cfg.max_iters = 2
    return config


def test_it_trains_from_the_public_downloads_under_a_launcher(tmp_path):
    write_voc(write_public_downloads(tmp_path) / "VOCdevkit" / "VOC2007")
    config = two_steps(tmp_path, tmp_path / "work")
    with one_rank(config):
        run_job(config, recorder := Recorder()).train()
    paths = [sample.img_path for sample in recorder.batches[0]["data_samples"]]
    assert ["VOC2007" in path for path in paths] == [False] * 4 + [True] * 4
    assert "det/mAP" in recorder.validations[-1] and (tmp_path / "work" / "iter_2.pth").exists()


@pytest.mark.parametrize(
    ("with_voc", "losses", "share"),
    [(False, (1, 1.07), 0.6), (True, (1, 1.07, 1.03), 0.8), (False, (1, 2, 1.2), 1.0)],
)
def test_the_checkpoint_keeps_the_least_share_of_the_change_that_costs_little(
    tmp_path, monkeypatch, with_voc, losses, share
):
    name, seen = "bbox_head.multi_level_conv_obj.0.bias", []

    def loss(runner, batches):
        seen.append(runner.model.get_parameter(name).detach().clone())
        return losses[len(seen) - 1]

    monkeypatch.setattr(blending, "_loss", loss)
    if with_voc:
        write_voc(tmp_path / "VOCdevkit" / "VOC2007")
    runner = run_job(two_steps(write_public_downloads(tmp_path), tmp_path / "work"))
    weight = runner.train().get_parameter(name)
    start = runner.optim_wrapper.optimizer.state[weight]["start"]
    saved = read_checkpoint(tmp_path / "work" / "iter_2.pth")["state_dict"][name]
    assert float((saved - start) / (seen[0] - start)) == pytest.approx(share, abs=0.03)


def test_blending_refuses_another_optimiser_at_the_first_step():
    weight = torch.nn.Parameter(torch.ones(1))
    weight.grad, optimiser = torch.ones(1), torch.optim.AdamW([weight])
    optimiser.step()
    runner = SimpleNamespace(optim_wrapper=SimpleNamespace(optimizer=optimiser))
    with pytest.raises(InputError, match="needs RelativeMuon"):
        blending.BlendWithStartHook().after_train_iter(runner)
