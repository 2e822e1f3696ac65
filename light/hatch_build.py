"""Gives the light install the whole project's metadata, so that each version is stated once."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromWholeProject(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        whole = tomllib.loads(Path(self.root, "../pyproject.toml").read_text("utf-8"))["project"]
        metadata.update({field: whole[field] for field in metadata["dynamic"]})
        by_name = {each.name: each for each in map(Requirement, whole["dependencies"])}
        kept = [Requirement(line) for line in self.config["keep"]]
        for each in kept:
            each.specifier = by_name[each.name].specifier
            each.marker = each.marker or by_name[each.name].marker
        metadata["dependencies"] = [str(each) for each in kept]
