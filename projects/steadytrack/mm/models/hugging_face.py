"""A detector from the Hugging Face hub, as an MMDetection one."""

from pathlib import Path
from typing import Any

import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import Tensor

from steadytrack.errors import InputError


@MODELS.register_module()
class HuggingFaceDetector(BaseDetector):
    """Any `AutoModelForObjectDetection`, for inference. It needs the `hf` extra.

    Frames keep the size that the pipeline gave them, unless the model has one fixed size.

    Args:
        name: a model on the hub, such as `facebook/detr-resnet-50`, or a folder.
    """

    brings_own_weights = True

    def __init__(self, name: str, score_thr: float = 0.05) -> None:
        super().__init__(data_preprocessor=dict(type="DetDataPreprocessor", bgr_to_rgb=True))
        try:
            try:  # A model that is here already is loaded without a word to the hub.
                self.processor, self.network = _load(name, local_files_only=True)
            except OSError:
                self.processor, self.network = _load(name, local_files_only=False)
        except ImportError:
            raise InputError("Hugging Face models need the extra: pip install '.[hf]'") from None
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"cannot load the detector {name}: {cause}") from None
        self.score_thr = score_thr

    @property
    def classes(self) -> tuple[str, ...]:
        names = self.network.config.id2label
        return tuple(names.get(label, f"class{label + 1}") for label in range(max(names) + 1))

    def init_weights(self) -> None:
        """The weights came with the network."""

    def predict(self, inputs: Tensor, samples: list[DetDataSample]) -> list[DetDataSample]:
        has_fixed_size = self.processor.size.get("height") is not None
        for image, sample in zip(inputs, samples, strict=True):
            height, width = sample.img_shape
            pixels = image[:, :height, :width].byte().cpu()
            batch = self.processor(pixels, do_resize=has_fixed_size, return_tensors="pt")
            outputs = self.network(**batch.to(inputs.device))
            (found,) = self.processor.post_process_object_detection(
                outputs, self.score_thr, torch.tensor([sample.ori_shape])
            )
            sample.pred_instances = InstanceData(
                bboxes=found["boxes"], scores=found["scores"], labels=found["labels"]
            )
        return samples

    def loss(self, *args: Any, **kwargs: Any) -> Any:
        raise InputError("a Hugging Face detector only predicts here; train it with transformers")

    _forward = extract_feat = loss


def _load(name: str, local_files_only: bool) -> tuple[Any, Any]:
    from transformers import AutoImageProcessor, AutoModelForObjectDetection
    from transformers.utils import cached_file

    # Given a hub name, transformers asks for a PEFT adapter in spite of `local_files_only`.
    if local_files_only and (config := cached_file(name, "config.json", local_files_only=True)):
        name = str(Path(config).parent)
    options = dict(trust_remote_code=False, local_files_only=local_files_only)
    processor = AutoImageProcessor.from_pretrained(name, **options)
    return processor, AutoModelForObjectDetection.from_pretrained(name, **options)
