"""What the package declares, and what its workflows ask of hosted runners."""

import tomllib

import pytest
import yaml
from packaging.specifiers import SpecifierSet


def jobs(repository, workflow):
    return yaml.safe_load((repository / ".github/workflows" / workflow).read_text())["jobs"]


def test_only_pythons_that_have_the_converters_are_accepted(repository):
    project = tomllib.loads((repository / "pyproject.toml").read_text())["project"]
    pythons = [f"3.{minor}.1" for minor in range(10, 16)]
    accepted = SpecifierSet(project["requires-python"]).filter(pythons)
    assert [*accepted] == ["3.11.1", "3.12.1", "3.13.1"]


@pytest.mark.parametrize("workflow", ["apps.yml", "model.yml"])
def test_linux_jobs_install_pytorch_for_the_cpu_before_the_toolkit(workflow, repository):
    linux = [job for job in jobs(repository, workflow).values() if "macos" not in job["runs-on"]]
    scripts = ["\n".join(step.get("run", "") for step in job["steps"]) for job in linux]
    parts = [script.partition("constraints.txt .\n") for script in scripts]
    earlier = [before for before, installs, _ in parts if installs]
    assert earlier and all("--torch-backend cpu" in commands for commands in earlier)


def test_a_shared_mac_has_no_latency_budget_and_the_other_runners_do(repository):
    check = jobs(repository, "model.yml")["check"]
    for row in check["strategy"]["matrix"]["include"]:
        has_budget = "--max-latency-ms" in f"{row['options']} {check['steps']}"
        assert has_budget != row["runner"].startswith("macos")
