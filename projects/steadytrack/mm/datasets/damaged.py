"""The base of datasets that read users' own pictures."""

import logging
from typing import Any

from mmdet.datasets import BaseDetDataset
from mmengine.logging import print_log

from steadytrack.errors import InputError


class SkippingDamaged(BaseDetDataset):
    def __init__(self, **kwargs: Any) -> None:
        self._damaged: set[int] = set()
        super().__init__(**kwargs)

    def prepare_data(self, idx: int) -> Any:
        """A picture that proves damaged does not end a training: another is drawn."""
        try:
            return super().prepare_data(idx)
        except InputError as error:
            if self.test_mode or self.get_data_info(idx)["img_path"] not in str(error):
                raise
            if idx not in self._damaged:
                print_log(f"{error}; it is passed over", "current", logging.WARNING)
            self._damaged.add(idx)
            return None
